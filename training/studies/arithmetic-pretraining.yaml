# Petrak et al. (2023) with t5-small. It reads the folders that docs/studies/pretraining.md says how to build.
# A plain variant takes as many steps as both stages of its pretrained counterpart.
format_version: 1
builds:
  released-scigen: numeracy data released-pairs --path inp_scigen.tar.gz --out released-scigen
  report-numbers: numeracy data report-numbers --path FOLDER --out report-numbers
variants:
  reports-full:
    recipe: arithmetic-pretraining
    seeds: 3
    settings: &reports
      data: report-numbers
      max_input_tokens: 320  # Holds 99% of the rows whole, even as characters.
      max_steps: 500
      eval_steps: 250
      select_by: last
      validation_rows: 32
      test_rows: null
      eval_batch_size: 48
      lora: true
      lora_rank: 32
      lora_relative: true
      optimizer: muon
      muon_momentum: 0.9
      learning_rate: 2.0e-3
  reports-dt-dm: {recipe: arithmetic-pretraining, seeds: 3, settings: {<<: *reports, number_format: subword, masking: random, contrastive_weight: 0}}
  reports-dt-inp: {recipe: arithmetic-pretraining, seeds: 3, settings: {<<: *reports, number_format: subword, contrastive_weight: 0}}
  reports-clt-inp: {recipe: arithmetic-pretraining, settings: {<<: *reports, contrastive_weight: 0}}
  reports-clt-cl-dm: {recipe: arithmetic-pretraining, settings: {<<: *reports, masking: random}}
  masked-dt-dm: {recipe: arithmetic-pretraining, settings: {data: released-scigen, validation_split: null, validation_fraction: 0.03, test_splits: [validation], number_format: subword, masking: random, contrastive_weight: 0}}
  masked-dt-inp: {recipe: arithmetic-pretraining, settings: {data: released-scigen, validation_split: null, validation_fraction: 0.03, test_splits: [validation], number_format: subword, contrastive_weight: 0}}
  masked-clt-inp: {recipe: arithmetic-pretraining, settings: {data: released-scigen, validation_split: null, validation_fraction: 0.03, test_splits: [validation], contrastive_weight: 0}}
  masked-full: {recipe: arithmetic-pretraining, settings: {data: released-scigen, validation_split: null, validation_fraction: 0.03, test_splits: [validation]}}
  masked-clt-cl-dm: {recipe: arithmetic-pretraining, settings: {data: released-scigen, validation_split: null, validation_fraction: 0.03, test_splits: [validation], masking: random}}
  masked-places: {recipe: arithmetic-pretraining, settings: {data: released-scigen, validation_split: null, validation_fraction: 0.03, test_splits: [validation], digit_places: true}}
  infotabs-hypothesis-only: {recipe: infotabs, question_only: true, settings: {pretraining: null, max_input_tokens: 128}}
  infotabs-plain: {recipe: infotabs, settings: {pretraining: null, number_format: subword, max_steps: 800, max_input_tokens: 128}}
  infotabs-pretrained: {recipe: infotabs, settings: {max_input_tokens: 128}}
  infotabs-whole-pretrained:
    recipe: infotabs
    seeds: 3
    settings:
      <<: &whole
        lora: true
        lora_rank: 32
        lora_relative: true
        optimizer: muon
        muon_momentum: 0.9
        learning_rate: 1.0e-3
        select_by: last
        eval_steps: 1000
        validation_rows: 32
      max_steps: 800
      pretraining: *whole
  infotabs-whole-plain: {recipe: infotabs, seeds: 3, settings: {<<: *whole, pretraining: null, number_format: subword, max_steps: 1000}}
  drop-plain: {recipe: drop-pretrained, settings: {pretraining: null, number_format: subword, max_steps: 500}}
  drop-pretrained: {recipe: drop-pretrained}
  drop-from-infotabs: {recipe: drop-pretrained, settings: {pretraining.data: infotabs}}
  scigen-plain: {recipe: scigen, settings: {pretraining: null, number_format: subword, max_steps: 105, eval_steps: 35}}
  scigen-pretrained: {recipe: scigen}
  wikibio-plain: {recipe: wikibio, settings: {pretraining: null, number_format: subword, max_steps: 150}}
  wikibio-pretrained: {recipe: wikibio}

comparisons:
  "Table 7: masked numbers in reports":
    columns: {Quoted: [test/quoted, masked_exact_match], Calculated: [test/calculated, masked_exact_match]}
    rows:
      - ['Default tokens, default masking', reports-dt-dm, []]
      - ['Default tokens, inferable numbers', reports-dt-inp, []]
      - ['Characters, inferable numbers', reports-clt-inp, []]
      - ['Characters, inferable numbers, contrastive', reports-full, []]
      - ['Characters, default masking, contrastive', reports-clt-cl-dm, []]
    note: Exact match of the masked number, on the test split of report-numbers.
  "Table 7: masked numbers on SciGen":
    columns: {EM: [validation, masked_exact_match], F1: [validation, masked_f1]}
    rows:
      - ['Default tokens, default masking', masked-dt-dm, [7.04, 32.21]]
      - ['Default tokens, inferable numbers', masked-dt-inp, [7.2, 35.11]]
      - ['Characters, inferable numbers', masked-clt-inp, [12.26, 36.78]]
      - ['Characters, inferable numbers, contrastive', masked-full, [24.68, 45.81]]
      - ['Characters, default masking, contrastive', masked-clt-cl-dm, [21.49, 40.51]]
      - ['The full method, with digit places', masked-places, [null, null]]
    note: >-
      Mined again from the authors' released pairs. Their test split is tiny, so their dev split is the test set,
      and checkpoints are chosen on tables held out from training. The paper's figures are for bart-large.
  "Table 4: InfoTabs":
    columns: {in-domain: [test_alpha1, exact_match], adversarial: [test_alpha2, exact_match]}
    rows:
      - ['Hypothesis only, bag of words', infotabs-hypothesis-only, [null, null]]
      - ['Plain, 128 tokens', infotabs-plain, [32.0, 13.0]]
      - ['Pretrained, 128 tokens', infotabs-pretrained, [32.3, 15.25]]
      - ['Plain, whole tables', infotabs-whole-plain, [32.0, 13.0]]
      - ['Pretrained, whole tables', infotabs-whole-pretrained, [32.3, 15.25]]
    note: >-
      Chance is 33.3%. A score below the hypothesis-only row shows no table reading. The paper's figures are for
      t5-base, which there mostly answers Entailment and is no better than chance.
  "Tables 3 and 6: DROP, with SQuAD-style scores":
    columns: {EM: [test, squad_exact_match], F1: [test, squad_f1]}
    rows:
      - [Plain, drop-plain, [36.0, 39.26]]
      - [Pretrained on DROP, drop-pretrained, [45.6, 49.5]]
      - [Pretrained on InfoTabs, drop-from-infotabs, [35.5, 39.63]]
    note: >-
      Trained and tested on parts of DROP's dev set. The paper's figures are for bart-large.
  "Table 13: SciGen, few-shot":
    columns: {MoverScore: [test_cl, moverscore], BLEU: [test_cl, bleu], PARENT: [test_cl, parent], numbers supported: [test_cl, faithfulness]}
    rows:
      - [Plain, scigen-plain, [52.3, 2.96, 6.39, null]]
      - [Pretrained, scigen-pretrained, [52.0, 2.83, 4.32, null]]
    note: >-
      The paper's figures are for t5-base.
  "Table 13: WikiBio":
    columns: {MoverScore: [test, moverscore], BLEU: [test, bleu], PARENT: [test, parent], numbers supported: [test, faithfulness]}
    rows:
      - [Plain, wikibio-plain, [60.3, 17.94, 43.97, null]]
      - [Pretrained, wikibio-pretrained, [60.1, 20.0, 45.25, null]]
    note: >-
      The paper's figures are for t5-base.
