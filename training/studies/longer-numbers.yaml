# What lets GenBERT add and subtract numbers that are longer than any it was trained on. Neither paper has this study.
format_version: 1
variants:
  full: {recipe: genbert-sums, seeds: 3}
  no-offset: {recipe: genbert-sums, settings: {place_offset: false}}
  uncoupled: {recipe: genbert-sums, settings: {coupled_positions: false}}
  no-place-heads: {recipe: genbert-sums, settings: {small_place_heads: false}}
  aligned: {recipe: genbert-sums, settings: {number_format: aligned}}

comparisons:
  Exact match:
    columns:
      Additions, OOD: [test_ood/addition, exact_match]
      Subtractions, OOD: [test_ood/subtraction, exact_match]
      Additions, longer: [magnitude/addition, exact_match]
      Subtractions, longer: [magnitude/subtraction, exact_match]
    rows:
      - ['Place offset, coupled positions and place heads', full, []]
      - [Without the offset, no-offset, []]
      - [Without coupled positions, uncoupled, []]
      - [Without place heads, no-place-heads, []]
      - ['With aligned operands too', aligned, []]
