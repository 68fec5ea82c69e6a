# causal-sft, and then TRL's GRPOTrainer with numeracy.numeric_reward. Without the first stage, no answer would earn a reward.
format_version: 1
data: contextual-bias-qa
max_input_tokens: 256
max_target_tokens: 20
patience: null
select_by: exact_match
grpo_samples: 4
grpo_temperature: 0.8
batch_size: 8
gradient_accumulation: 2
budgets:
  cpu:
    # Both stages together pass as many sequences through the optimizer as causal-sft does.
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    pretraining: {recipe: causal-sft, data: null, max_steps: 240}
    max_steps: 30
    learning_rate: 2.0e-5
    validation_rows: 128
    test_rows: 400
    eval_steps: 15
  paper:
    # Neither paper has this method. These settings are an unrun guess for a GPU.
    model: HuggingFaceTB/SmolLM2-1.7B-Instruct
    pretraining: {recipe: causal-sft, data: null}
    max_steps: 1000
    grpo_samples: 8
    gradient_accumulation: 16
    learning_rate: 1.0e-6
    validation_rows: 1000
    eval_steps: 250
