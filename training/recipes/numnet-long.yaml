# One run of the convergence study: a NumNet with the backbone and the data of genbert-long.
format_version: 1
data: contextual-bias-qa
test_configs: [magnitude, precision, wording]
max_input_tokens: 256
max_target_tokens: 20
select_by: mae
patience: null
validation_rows: 1000
budgets:
  cpu:
    model: small-roberta
    small_width: 96
    small_phrases: 160
    small_local_heads: true
    fresh_examples: true
    train_rows: 221760
    max_steps: 6000
    curriculum: 0.35
    curriculum_types: [multiplication, division, mixed]
    batch_size: 48
    optimizer: muon
    learning_rate: 2.0e-3
    warmup: 0.01
    hold: 0.55
    adam_beta2: 0.98
    weight_decay: 0.05
    dropout: 0
    eval_steps: 1000
    eval_batch_size: 128
  paper:
    # The numnet recipe's settings, for three times as many steps.
    model: FacebookAI/roberta-base
    max_steps: 415800
    eval_steps: 27720
    batch_size: 16
    learning_rate: 3.0e-5
    warmup: 0.1
