# Does pretraining on unlabelled reports help a model that has few questions to learn from? The paper has no such study.
# Every model is fine-tuned with the calculation decoder. The first three variants of a size take the same steps in all.
format_version: 1
builds:
  tatqa: numeracy data tatqa --path FOLDER --out tatqa
  report-numbers: numeracy data report-numbers --path FOLDER --out report-numbers
variants:
  ours-100:
    recipe: tatqa
    seeds: 3
    settings:
      pretraining: &ours {recipe: calculation-pretraining, data: report-numbers, train_rows: 1600, max_steps: 200, eval_steps: 200}
  none-100: {recipe: tatqa, seeds: 3, settings: {max_steps: 250}}
  paper-100:
    recipe: tatqa
    seeds: 3
    settings:
      pretraining: &paper
        <<: *ours
        recipe: arithmetic-pretraining
        decoder: digits
        validation_rows: 16
        optimizer: muon
        muon_momentum: 0.9
        learning_rate: 2.0e-3
  short-100: {recipe: tatqa, seeds: 3}
  ours-1000: {recipe: tatqa, seeds: 3, settings: {train_rows: 1000, max_steps: 250, pretraining: *ours}}
  none-1000: {recipe: tatqa, seeds: 3, settings: {train_rows: 1000, max_steps: 450}}
  paper-1000: {recipe: tatqa, seeds: 3, settings: {train_rows: 1000, max_steps: 250, pretraining: *paper}}

comparisons:
  100 questions:
    columns: {Exact match: [test, exact_match]}
    rows:
      - ['None, with equal steps', none-100, []]
      - ['None, with the fine-tuning steps only', short-100, []]
      - ["The paper's", paper-100, []]
      - [Ours, ours-100, []]
  1,000 questions:
    columns: {Exact match: [test, exact_match]}
    rows:
      - ['None, with equal steps', none-1000, []]
      - ["The paper's", paper-1000, []]
      - [Ours, ours-1000, []]
