# Retrofits a GPT-2 or a Llama, and trains it on the right answers with TRL's SFTTrainer.
format_version: 1
data: contextual-bias-qa
max_input_tokens: 256
max_target_tokens: 20
patience: null
batch_size: 8
budgets:
  cpu:
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    max_steps: 300
    learning_rate: 2.0e-4
    validation_rows: 128
    test_rows: 400
    eval_steps: 100
  paper:
    # Neither paper has this method. These settings are an unrun guess for a GPU.
    model: HuggingFaceTB/SmolLM2-1.7B-Instruct
    epochs: 1
    learning_rate: 2.0e-5
    gradient_accumulation: 4
    validation_rows: 1000
    eval_steps: 500
