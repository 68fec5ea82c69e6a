# Whether contextual bias outlives convergence: the two GenBERTs of Table 8, on twenty times as many examples.
# The curves are of test rows, and select nothing.
format_version: 1
variants:
  genbert-character:
    recipe: genbert
    seeds: 3
    settings: &long
      digit_places: false
      max_steps: 8000
      batch_size: 256
      eval_steps: 1000
      curve_splits: [test_iid, test_ood]
  genbert-digit-aware:
    recipe: genbert
    seeds: 3
    settings: {<<: *long, digit_places: true}

comparisons:
  "Table 8, trained longer":
    columns:
      Off by over half, IID: [test_iid, off_by_half]
      Off by over half, OOD: [test_ood, off_by_half]
      MAE, IID: [test_iid, mae]
      MAE, OOD: [test_ood, mae]
    rows:
      - [Without place embeddings, genbert-character, []]
      - [With them, genbert-digit-aware, []]

curves:
  Without place embeddings: genbert-character
  With them: genbert-digit-aware
