# Table inference on InfoTabs, after Arithmetic-Based Pretraining on its entailed hypotheses.
# The plain baseline is --set pretraining=null --set number_format=subword.
format_version: 1
data: infotabs
max_target_tokens: 8
select_by: exact_match
digit_places: false
batch_size: 8
budgets:
  cpu:
    model: google-t5/t5-small
    pretraining: {}
    max_input_tokens: 384  # Holds 99% of the infoboxes whole.
    max_steps: 600
    eval_steps: 200
    validation_rows: 300
    learning_rate: 5.0e-4
    dropout: 0
  paper:
    model: facebook/bart-large
    pretraining: {epochs: 21}
    epochs: 14
    max_input_tokens: 1024
    learning_rate: 3.0e-5
    patience: 10
    beams: 5
