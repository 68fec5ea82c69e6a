# The calculation decoder on a sample of TAT-QA's arithmetic questions. It reads the folder tatqa.
format_version: 1
data: tatqa
data_config: arithmetic
decoder: calculation
digit_places: false
shorten_by: relevance
max_target_tokens: 48
batch_size: 8
train_rows: 100
max_steps: 50
# So few questions leave none to choose a checkpoint by. The last one is scored.
eval_steps: 100000
validation_rows: 16
patience: null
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
  paper:
    # The paper has no such task. These settings are an unrun guess for a GPU.
    model: google-t5/t5-base
    max_input_tokens: 1024
