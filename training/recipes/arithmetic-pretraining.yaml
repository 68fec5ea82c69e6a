# Arithmetic-Based Pretraining on whatever `data` names, which is mined unless it has been already.
# Other recipes run it first through their `pretraining` setting.
format_version: 1
digit_places: false
masking: inferable
contrastive_weight: 0.5
batch_size: 8
shorten_by: relevance
budgets:
  cpu:
    model: google-t5/t5-small
    max_input_tokens: 192
    max_target_tokens: 128
    max_steps: 200
    eval_steps: 100
    validation_rows: 96
    test_rows: 400
    learning_rate: 5.0e-4
    dropout: 0
  paper:
    model: facebook/bart-large
    max_input_tokens: 1024
    max_target_tokens: 384
    epochs: 21  # The paper's own number for each dataset is in its recipe.
    learning_rate: 3.0e-5
    patience: 10
    beams: 5
