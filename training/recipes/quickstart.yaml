# A pretrained T5 on the contextual-bias questions. The cpu budget fits ten minutes on two cores.
format_version: 1
data: contextual-bias-qa
max_input_tokens: 192
max_target_tokens: 20
score_before: true
budgets:
  cpu:
    model: google-t5/t5-small
    train_rows: 2640
    validation_rows: 96
    test_rows: 300
    epochs: 1
    batch_size: 12
    learning_rate: 5.0e-4
    significant_digits: 1  # So few examples can teach an answer's size, but not its digits.
    dropout: 0  # One pass cannot overfit, and dropout takes a third of a CPU's time.
    eval_steps: 55
  paper:
    model: google-t5/t5-base
    epochs: 10
    batch_size: 8
    learning_rate: 3.0e-5
    patience: 10
