# Tables 6, 7 and 8 of Du et al. (2024) once more, with models that are trained until they are seldom far off on usual sizes.
format_version: 1
variants:
  genbert-character: {recipe: genbert-long, seeds: 3, settings: {digit_places: false}}
  genbert-digit-aware: {recipe: genbert-long, seeds: 3, settings: {digit_places: true}}
  numnet-subword: {recipe: numnet-long, seeds: 3, settings: {digit_places: false, number_format: subword}}
  numnet-digit-aware: {recipe: numnet-long, seeds: 3, settings: {digit_places: true}}
  genbert-subword: {recipe: genbert-long, settings: {digit_places: false, number_format: subword}}
  genbert-place-tokens: {recipe: genbert-long, settings: {digit_places: false, number_format: digit_aware}}
  genbert-left-padding: {recipe: genbert-long, settings: {digit_places: false, number_format: left_padding}}
  genbert-underscore: {recipe: genbert-long, settings: {digit_places: false, number_format: underscore}}
  genbert-scientific: {recipe: genbert-long, settings: {digit_places: false, number_format: scientific}}
  numnet-character: {recipe: numnet-long, settings: {digit_places: false, number_format: character}}
  numnet-place-tokens: {recipe: numnet-long, settings: {digit_places: false, number_format: digit_aware}}
  numnet-left-padding: {recipe: numnet-long, settings: {digit_places: false, number_format: left_padding}}
  numnet-underscore: {recipe: numnet-long, settings: {digit_places: false, number_format: underscore}}
  numnet-scientific: {recipe: numnet-long, settings: {digit_places: false, number_format: scientific}}
  # A predicted value is hardly ever exact, so exact match cannot choose its checkpoint.
  genbert-regression: {recipe: genbert-long, settings: {digit_places: false, decoder: regression, select_by: mae}}
  genbert-log-value: {recipe: genbert-long, settings: {digit_places: false, decoder: log_value, select_by: mae}}
  numnet-log-value: {recipe: numnet-long, settings: {digit_places: false, number_format: subword, decoder: log_value}}

# The paper's own MAE on its IID and OOD test sets. The first row of each table is its baseline.
tables:
  "Table 6: encodings, GenBERT":
    - [Character, genbert-character, 161.07, 10749.49]
    - [Sub-word, genbert-subword, 332.25, 40153.33]
    - [Digit-aware tokens, genbert-place-tokens, 108.73, 6482.43]
    - [Left padding, genbert-left-padding, 244.31, 7282.53]
    - [Underscore, genbert-underscore, 135.83, 10382.3]
    - [Scientific notation, genbert-scientific, 106.02, 8649.92]
  "Table 6: encodings, NumNet":
    - [Sub-word, numnet-subword, 8154.44, 67646.09]
    - [Character, numnet-character, 5316.24, 62869.76]
    - [Digit-aware tokens, numnet-place-tokens, 4791.35, 59482.07]
    - [Left padding, numnet-left-padding, 10777.79, 60446.56]
    - [Underscore, numnet-underscore, 9622.5, 68284.49]
    - [Scientific notation, numnet-scientific, 4996.32, 62011.72]
  "Table 7: decoders, GenBERT":
    - [Digit by digit, genbert-character, 161.07, 10749.49]
    - [Regression, genbert-regression, 1107.77, 2340.68]
    - [Log value, genbert-log-value, 3031.81, 3357.63]
  "Table 7: decoders, NumNet":
    - [Regression, numnet-subword, 8154.44, 67646.09]
    - [Log value, numnet-log-value, 16402.98, 56915.22]
  "Table 8: digit-aware positions, GenBERT":
    - [Without, genbert-character, 161.07, 10749.49]
    - [With, genbert-digit-aware, 108.69, 4945.07]
  "Table 8: digit-aware positions, NumNet":
    - [Without, numnet-subword, 8154.44, 67646.09]
    - [With, numnet-digit-aware, 3147.68, 46693.24]

# Figure 9: MAE by question type.
figure:
  GenBERT: genbert-character
  GenBERT with digit-aware positions: genbert-digit-aware

curves:
  Without place embeddings: genbert-character
  With them: genbert-digit-aware
