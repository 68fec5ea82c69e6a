# One run of the contextual-bias study. The cpu budget trains a small backbone from scratch.
format_version: 1
data: contextual-bias-qa
test_configs: [magnitude, precision, wording]
max_input_tokens: 256
max_target_tokens: 20
select_by: mae
patience: null
budgets:
  cpu:
    model: small-bert
    small_width: 96
    max_steps: 3000
    batch_size: 32
    curriculum: 0.2
    optimizer: muon
    learning_rate: 2.5e-3
    warmup: 0.03
    hold: 0.5
    adam_beta2: 0.98
    weight_decay: 0.01
    dropout: 0
    validation_rows: 1000
    eval_steps: 1000
    eval_batch_size: 64
  gpu:
    model: small-bert
    max_steps: 4000
    batch_size: 256
    curriculum: 0.3
    optimizer: muon
    learning_rate: 3.0e-3
    warmup: 0.03
    hold: 0.4
    adam_beta2: 0.98
    weight_decay: 0.05
    dropout: 0
    validation_rows: 1000
    eval_steps: 500
    eval_batch_size: 1024
  paper:
    # The paper does not give its settings. These are those of GenBERT's own fine-tuning.
    model: google-bert/bert-base-uncased
    max_steps: 138600  # 30 epochs. In steps, so that a variant with other rows trains for as long.
    eval_steps: 4620
    batch_size: 16
    learning_rate: 3.0e-5
    warmup: 0.1
