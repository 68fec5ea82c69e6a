# Reading comprehension on DROP. Its dev set is the only public test set, so checkpoints are chosen on
# passages held out from the training set instead.
format_version: 1
data: drop
validation_split: null
max_input_tokens: 512
max_target_tokens: 32
batch_size: 8
budgets:
  cpu:
    model: facebook/bart-base
    train_rows: 2000
    validation_rows: 200
    test_rows: 300
    epochs: 2
    learning_rate: 5.0e-5
    dropout: 0
    patience: 1
  paper:
    model: facebook/bart-large
    epochs: 10
    learning_rate: 3.0e-5
    select_by: exact_match
    patience: 10
