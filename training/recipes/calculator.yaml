# Adapts the bundled calculator to your questions: numeracy train calculator --set data=my.csv --out my-calculator
# The columns are question, context and answer. An expression column is used where there is one.
format_version: 1
model: calculator
number_format: subword
digit_places: false
select_by: exact_match
score_before: true
batch_size: 16
patience: null
budgets:
  cpu:
    epochs: 8
    learning_rate: 5.0e-5
    dropout: 0
  paper:
    # Neither paper has this model. With a GPU, dropout costs nothing.
    epochs: 10
    learning_rate: 5.0e-5
