# Table-to-text on WikiBio, after Arithmetic-Based Pretraining on it.
# The plain baseline is --set pretraining=null --set number_format=subword.
format_version: 1
data: wikibio
metrics: [bleu, parent, moverscore, faithfulness]
digit_places: false
batch_size: 8
budgets:
  cpu:
    model: google-t5/t5-small
    pretraining: {max_steps: 50, eval_steps: 50}
    max_input_tokens: 192
    max_target_tokens: 96
    max_steps: 100
    eval_steps: 50
    validation_rows: 48
    test_rows: 100
    learning_rate: 5.0e-4
    dropout: 0
  paper:
    model: facebook/bart-large
    pretraining: {epochs: 3}
    epochs: 9
    max_target_tokens: 384
    select_by: moverscore
    max_input_tokens: 1024
    learning_rate: 3.0e-5
    patience: 10
    beams: 5
