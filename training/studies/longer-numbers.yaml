# What lets GenBERT add and subtract numbers that are longer than any it was trained on. Neither paper has this study.
format_version: 1
variants:
  plain: {recipe: genbert-sums}
  offset-coupled: {recipe: genbert-sums, settings: {place_offset: true, coupled_positions: true}}
  offset: {recipe: genbert-sums, settings: {place_offset: true}}
  coupled: {recipe: genbert-sums, settings: {coupled_positions: true}}
  offset-aligned: {recipe: genbert-sums, settings: {place_offset: true, number_format: aligned}}
  offset-coupled-aligned:
    recipe: genbert-sums
    settings: {place_offset: true, coupled_positions: true, number_format: aligned}

comparisons:
  Exact match:
    columns:
      Additions, OOD: [test_ood/addition, exact_match]
      Subtractions, OOD: [test_ood/subtraction, exact_match]
      Additions, longer: [magnitude/addition, exact_match]
      Subtractions, longer: [magnitude/subtraction, exact_match]
    rows:
      - [The places decoder alone, plain, []]
      - [Place offset, offset, []]
      - [Coupled positions, coupled, []]
      - [Place offset and aligned operands, offset-aligned, []]
      - [Place offset and coupled positions, offset-coupled, []]
      - [All three, offset-coupled-aligned, []]
