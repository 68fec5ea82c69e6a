"""Says where `load_dataset` makes something else of a file than is written in it."""

import json
import logging
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numeracy.modeling.errors import NumeracyError, first_few

_logger = logging.getLogger(__name__)

_ROWS_AT_ONCE = 10_000
_JSON_DECIMALS = 10  # Of the writer through which `datasets` turns a JSON document into lines.


def check_delimited(source: Path, splits: dict[str, Any], options: dict[str, Any], *, has_index: bool) -> None:
    """`splits` were loaded with `options`. `has_index` says that the card sets `index_col`."""
    from datasets import Value

    features = next(iter(splits.values())).features
    is_undivided = len(features) == 1 and re.search(r"[;\t|]", next(iter(features)))
    if is_undivided or (not has_index and _is_shifted(features, options)):
        raise NumeracyError(
            f"load_dataset reads the columns of {source} as {list(features)}, which do not fit its rows. In the "
            "configs of README.md, set sep for another delimiter, skiprows for a title, or index_col: false for a "
            "comma at the end of each row. Or pass one file."
        )
    written = _as_written(features, options)
    plain = [name for name, feature in features.items() if isinstance(feature, Value)]
    changes: dict[str, str] = {}
    for split, rows in splits.items():
        # As Arrow, so that no other column is decoded, such as one of images.
        batches = (each.with_format("arrow").iter(_ROWS_AT_ONCE) for each in (written[split], rows))
        for before, after in zip(*batches, strict=True):
            for name in plain:
                pairs = zip(before[name].to_pylist(), after[name].to_pylist(), strict=True)
                changed = (pair for pair in pairs if not _is_kept(*pair))
                if name not in changes and (first := next(changed, None)):
                    changes[name] = f"{first[0]!r} to {first[1]!r} in {name!r}"
    if changes:
        _logger.warning(
            "load_dataset changes cells, such as %s. To publish them as written, give the config in README.md "
            "features in which those columns are strings, and keep_default_na: false.",
            first_few(list(changes.values())),
        )


def _as_written(columns: Iterable[str], options: dict[str, Any]) -> Any:
    import datasets

    texts = datasets.Features(dict.fromkeys(columns, datasets.Value("string")))
    return datasets.load_dataset(**options, features=texts, na_filter=False, verification_mode="no_checks")


def _is_shifted(columns: Iterable[str], options: dict[str, Any]) -> bool:
    """Where rows are longer than the first line, pandas makes an index of their first cells, and shifts the rest."""
    named = [name for name in columns if not name.startswith("__index_level_")]
    with warnings.catch_warnings(action="ignore"):  # About those very cells.
        found, straight = (_as_written(named, options | {"nrows": 1, "index_col": each}) for each in (None, False))
    return any(found[split].to_list() != straight[split].to_list() for split in found)


def _is_kept(text: str | None, value: Any) -> bool:
    text = (text or "").strip().casefold()
    if value is None:
        return not text
    # Whole numbers become floats beside a fraction or an empty cell.
    return str(value).strip().casefold() in (text, f"{text}.0")


def check_json(file: Path) -> None:
    rounded: list[str] = []

    def note(text: str) -> None:
        if not rounded and round(float(text), _JSON_DECIMALS) != float(text):
            rounded.append(text)

    with suppress(ValueError):  # JSON Lines under this ending, whose numbers stay whole.
        json.loads(file.read_bytes(), parse_float=note)
        if rounded:
            _logger.warning(
                "load_dataset rounds the numbers of %s, such as %s, to ten decimals. JSON Lines keeps them whole.",
                file,
                rounded[0],
            )
