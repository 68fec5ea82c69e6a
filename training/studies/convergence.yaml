# Whether contextual bias outlives convergence: the two GenBERTs of Table 8, trained for longer.
format_version: 1
variants:
  genbert-character: {recipe: genbert-long, seeds: 3, settings: {digit_places: false}}
  genbert-digit-aware: {recipe: genbert-long, seeds: 3, settings: {digit_places: true}}

comparisons:
  "Table 8, trained longer":
    columns:
      Off by over half, IID: [test_iid, off_by_half]
      Off by over half, OOD: [test_ood, off_by_half]
      MAE, IID: [test_iid, mae]
      MAE, OOD: [test_ood, mae]
      Exact, OOD: [test_ood, exact_match]
    rows:
      - [Without place embeddings, genbert-character, []]
      - [With them, genbert-digit-aware, []]

curves:
  Without place embeddings: genbert-character
  With them: genbert-digit-aware
