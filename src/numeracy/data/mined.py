"""The dataset that the miner makes of another one. It holds no more rows than the source's reader does."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from numeracy.data.catalog import DATASETS, MINED, build_dataset
from numeracy.data.origins import origin_of
from numeracy.data.sources import WHOLE_FILE, built_data, open_data
from numeracy.dataset_scripts.built import DEFAULT_CONFIG, BuiltDataset
from numeracy.dataset_scripts.inferable_numbers import OPERATIONS, mine_all
from numeracy.modeling.errors import NumeracyError, suggest

OWN_PAIRS = "pairs"
SOURCES = ("drop", "infotabs", "scigen", "wikibio", OWN_PAIRS)


def mined_dataset(
    source: str | None,
    path: Path | None,
    config: str | None,
    columns: Mapping[str, str],
    locale: str,
    num_proc: int,
    *,
    sheet: str | None = None,
) -> BuiltDataset:
    if source is None and path is None:
        raise NumeracyError(f"Say what to mine: --source with one of {', '.join(SOURCES)}, and --path with its files.")
    if (source := source or OWN_PAIRS) not in SOURCES:
        raise NumeracyError(f"Unknown source {source!r}. {suggest(source, SOURCES)} Your own file goes in --path.")
    if source != OWN_PAIRS:
        if sheet is not None:
            raise NumeracyError(f"--sheet has no effect on {source}. Leave it out.")
        data = built_data(build_dataset(source, path), config, columns)
    elif path is None:
        raise NumeracyError("Pass your source and target pairs as --path.")
    else:
        data = open_data(path, config=config, columns=columns, sheet=sheet)

    counts: dict[str, Counter[str]] = {}

    def rows(split: str, name: str) -> Iterator[dict[str, Any]]:
        counts[name] = Counter()
        examples = tqdm(data.stream(split, locale), desc=f"Mining {name}", unit="row", leave=False, disable=None)
        return mine_all(examples, locale, counts[name], num_proc)

    names = {split: "train" if split == WHOLE_FILE else split for split in data.splits}
    splits = {name: partial(rows, split, name) for split, name in names.items()}
    licence = (origin_of(path) if path and source == OWN_PAIRS else DATASETS[source]).licence
    details = {"source": source, "license": licence, "locale": locale, "counts": counts}
    return BuiltDataset(MINED, {DEFAULT_CONFIG: splits}, details)


def summary_tables(counts: Mapping[str, Mapping[str, int]]) -> dict[str, list[list[str]]]:
    """The paper's Tables 1 and 2, for what was mined."""
    sizes = [["Split", "Texts", "Numbers", "Inferable", "Repeated in their sentence", "In overlong sentences"]]
    sizes[0] += ["Calculated, but shown", "Rows"]
    shares = [["Split", *OPERATIONS]]
    for split, found in counts.items():
        rows = sum(found.get(name, 0) for name in OPERATIONS)
        keys = ("texts", "numbers", "inferable", "repeated_in_sentence", "in_overlong_sentence", "calculated_but_shown")
        sizes.append([split, *(f"{found.get(key, 0):,}" for key in keys), f"{rows:,}"])
        shares.append([split, *(f"{found.get(name, 0) / max(rows, 1):.2f}" for name in OPERATIONS)])
    return {"Table 1: what was mined": sizes, "Table 2: share of each operation": shares}
