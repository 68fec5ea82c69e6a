# The first stage of the arithmetic paper's Appendix F: --set pretraining.recipe=math-word-problems
format_version: 1
data: genbert-textual
digit_places: false
max_input_tokens: 256
max_target_tokens: 24
batch_size: 8
budgets:
  cpu:
    model: google-t5/t5-small
    data_rows: 2000
    epochs: 1
    learning_rate: 5.0e-4
    dropout: 0
  paper:
    # The paper gives no settings for this stage.
    model: facebook/bart-large
    epochs: 1
    learning_rate: 3.0e-5
