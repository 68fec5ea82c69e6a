# Pretraining for the calculation decoder, on whatever `data` names: it writes each masked number's mined expression.
format_version: 1
decoder: calculation
digit_places: false
masking: inferable
shorten_by: relevance
max_target_tokens: 64
batch_size: 8
lora: true
lora_rank: 32
lora_relative: true
optimizer: muon
muon_momentum: 0.9
learning_rate: 2.0e-3
dropout: 0
budgets:
  cpu:
    model: google-t5/t5-small
    max_input_tokens: 192
    train_rows: 2000
    validation_rows: 16
    epochs: 1
  paper:
    # The paper has no such stage. These settings are an unrun guess for a GPU.
    model: google-t5/t5-base
    epochs: 5
