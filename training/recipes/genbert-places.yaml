# Past the contextual-bias paper: genbert-sums, trained for longer and on every type of question.
format_version: 1
data: contextual-bias-qa
test_configs: [magnitude, precision, wording]
max_input_tokens: 256
max_target_tokens: 20
decoder: places
integer_places: 14
place_offset: true
coupled_positions: true
curriculum: 0.14
curriculum_types: [multiplication, division, mixed]
curriculum_digits: 1
select_by: exact_match
patience: null
budgets:
  cpu:
    model: small-bert
    small_phrases: 160
    small_local_heads: true
    small_place_heads: true
    fresh_examples: true
    train_rows: 221760
    max_steps: 26000
    batch_size: 32
    optimizer: muon
    learning_rate: 1.7e-3
    warmup: 0.01
    hold: 0.4
    adam_beta2: 0.98
    weight_decay: 0.03
    dropout: 0
    validation_rows: 1000
    eval_steps: 2600
    eval_batch_size: 128
  gpu:
    model: small-bert
    small_phrases: 160
    small_local_heads: true
    small_place_heads: true
    fresh_examples: true
    train_rows: 443520
    max_steps: 8000
    batch_size: 256
    optimizer: muon
    learning_rate: 3.0e-3
    warmup: 0.03
    hold: 0.4
    adam_beta2: 0.98
    weight_decay: 0.05
    dropout: 0
    validation_rows: 1000
    eval_steps: 1000
    eval_batch_size: 1024
  paper:
    # The paper has no such model. These are the genbert recipe's settings, for as many steps.
    model: google-bert/bert-base-uncased
    max_steps: 138600
    eval_steps: 4620
    batch_size: 16
    learning_rate: 3.0e-5
    warmup: 0.1
