# Mines your source and target pairs, or the contexts of your questions, pretrains on them, and then fine-tunes on them:
# numeracy train pretrain-finetune --set data=my.csv --out my-model
format_version: 1
digit_places: false
metrics: [parent, faithfulness]
max_target_tokens: 128
batch_size: 8
budgets:
  cpu:
    model: google-t5/t5-small
    pretraining: {max_steps: null, eval_steps: null, epochs: 3, max_input_tokens: 384, max_target_tokens: 256}
    epochs: 5
    learning_rate: 3.0e-4
    patience: 2
    for_questions:  # As in the calculation-pretraining study.
      decoder: calculation
      pretraining: {}
      metrics: []
      max_input_tokens: 192
      shorten_by: relevance
      select_by: last  # The loss on a few questions rises long before the answers stop improving.
      lora: true
      lora_rank: 32
      lora_relative: true
      optimizer: muon
      muon_momentum: 0.9
      learning_rate: 2.0e-3
      dropout: 0
  paper:
    model: facebook/bart-large
    pretraining: {}
    max_input_tokens: 1024
    max_target_tokens: 384
    epochs: 27
    learning_rate: 3.0e-5
    patience: 10
    beams: 5
