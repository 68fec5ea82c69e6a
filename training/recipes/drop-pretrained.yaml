# Reading comprehension on DROP, after Arithmetic-Based Pretraining on its questions.
# The plain baseline is --set pretraining=null --set number_format=subword.
format_version: 1
data: drop
metrics: [squad]
max_target_tokens: 32
select_by: squad_exact_match
digit_places: false
batch_size: 8
budgets:
  cpu:
    model: google-t5/t5-small
    pretraining: {}
    data_config: dev-only
    shorten_by: relevance
    max_input_tokens: 192
    max_steps: 300
    eval_steps: 150
    validation_rows: 200
    learning_rate: 5.0e-4
    dropout: 0
  paper:
    model: facebook/bart-large
    pretraining: {epochs: 48}
    epochs: 10
    data_config: halved-dev
    max_input_tokens: 1024
    learning_rate: 3.0e-5
    patience: 10
    beams: 5
