# For your own data: numeracy train finetune --set data=my.csv --out my-model
format_version: 1
decoder: auto
budgets:
  cpu:
    model: google-t5/t5-small
    epochs: 5
    batch_size: 8
    learning_rate: 3.0e-4
    patience: 2
  paper:
    model: google-t5/t5-base
    epochs: 10
    batch_size: 8
    learning_rate: 3.0e-5
    patience: 10
