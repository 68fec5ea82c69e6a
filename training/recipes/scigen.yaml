# Table-to-text on SciGen, after Arithmetic-Based Pretraining on it. SciGen is for non-commercial use only.
# The plain baseline is --set pretraining=null --set number_format=subword.
format_version: 1
data: scigen
metrics: [bleu, parent, moverscore, faithfulness]
digit_places: false
batch_size: 8
budgets:
  cpu:
    model: google-t5/t5-small
    pretraining: {max_steps: 30, eval_steps: 30}
    max_input_tokens: 256
    max_target_tokens: 128
    max_steps: 75
    eval_steps: 25
    validation_rows: 48
    test_rows: 100
    learning_rate: 5.0e-4
    dropout: 0
  paper:
    model: facebook/bart-large
    pretraining: {epochs: 50}
    epochs: 27
    data_config: large
    max_target_tokens: 384
    select_by: moverscore
    max_input_tokens: 1024
    learning_rate: 3.0e-5
    patience: 10
    beams: 5
