# Past the contextual-bias paper: a GenBERT that writes its own digits, and is as good out of distribution as in it.
# `rescale` changes the training data, so this does not compare with the paper's rows.
format_version: 1
data: contextual-bias-qa
test_configs: [magnitude, precision, wording]
max_input_tokens: 256
max_target_tokens: 20
decoder: places
fresh_examples: true
rescale: true
select_by: exact_match
patience: null
budgets:
  cpu:
    model: small-bert
    max_steps: 16000
    batch_size: 32
    curriculum: 0.3
    optimizer: muon
    learning_rate: 1.5e-3
    warmup: 0.01
    hold: 0.4
    adam_beta2: 0.98
    weight_decay: 0.03
    dropout: 0
    validation_rows: 1000
    eval_steps: 1600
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
    train_rows: 221760
    integer_places: 14
    place_offset: true
    coupled_positions: true
  paper:
    # The paper has no such model. These are the genbert recipe's settings, for as many steps.
    model: google-bert/bert-base-uncased
    max_steps: 138600
    eval_steps: 4620
    batch_size: 16
    learning_rate: 3.0e-5
    warmup: 0.1
