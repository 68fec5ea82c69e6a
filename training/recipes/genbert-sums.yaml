# One run of the longer-numbers study: a GenBERT that writes by place, trained on additions and subtractions.
format_version: 1
data: contextual-bias-qa
test_splits: [test_ood]
test_configs: [magnitude]
max_input_tokens: 256
max_target_tokens: 20
decoder: places
integer_places: 14
place_offset: true
coupled_positions: true
# It starts as genbert-long does, since sums alone do not teach whose thing is whose.
curriculum: 0.2
curriculum_types: [multiplication, division, mixed]
curriculum_digits: 1
types_after_curriculum: [addition, subtraction]
select_by: exact_match
patience: null
budgets:
  cpu:
    model: small-bert
    small_width: 96
    small_phrases: 160
    small_local_heads: true
    small_place_heads: true
    fresh_examples: true
    train_rows: 221760
    max_steps: 14000
    batch_size: 32
    optimizer: muon
    learning_rate: 2.0e-3
    warmup: 0.01
    hold: 0.4
    adam_beta2: 0.98
    weight_decay: 0.03
    dropout: 0
    validation_rows: 1000
    eval_steps: 2800
    eval_batch_size: 128
  gpu:
    model: small-bert
    small_phrases: 160
    small_local_heads: true
    small_place_heads: true
    fresh_examples: true
    train_rows: 443520
    max_steps: 4000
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
    # The paper has no such model. These are the genbert recipe's settings.
    model: google-bert/bert-base-uncased
    epochs: 10
    batch_size: 16
    learning_rate: 3.0e-5
    warmup: 0.1
