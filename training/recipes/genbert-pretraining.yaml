# GenBERT's pretraining on generated numeric problems. For its second stage, train the result further
# with --set model=FOLDER --set data=genbert-textual.
format_version: 1
data: genbert-numeric
position_shift: true
masked_lm_weight: 0.5
max_target_tokens: 20
warmup: 0.1
budgets:
  cpu:
    model: small-bert
    max_input_tokens: 128
    max_steps: 4000
    batch_size: 48
    learning_rate: 1.0e-3
    dropout: 0
    validation_rows: 1000
    eval_steps: 1000
    eval_batch_size: 256
  paper:
    # The original takes its masked-LM text from Wikipedia. Pass some with --set masked_lm_text=FILE.
    model: google-bert/bert-base-uncased
    data_rows: 1000000
    epochs: 60
    batch_size: 50
    gradient_accumulation: 16
    learning_rate: 6.0e-5
