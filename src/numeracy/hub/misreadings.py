"""Finds where `load_dataset` makes something else of a file than is written in it."""

import json
import logging
import math
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from numeracy.modeling.errors import NumeracyError, first_few

_logger = logging.getLogger(__name__)

_ROWS_AT_ONCE = 10_000
_JSON_DECIMALS = 10  # Of the writer through which `datasets` turns a JSON document into lines.


def unharmed(source: Path, splits: dict[str, Any], options: dict[str, Any], config: Any) -> dict[str, Any]:
    """The `splits` of a CSV builder with this `config`, in which a column that it would damage stays as written."""
    from datasets import Value, concatenate_datasets

    features = next(iter(splits.values())).features
    is_undivided = len(features) == 1 and re.search(r"[;\t|]", next(iter(features)))
    if is_undivided or (config.index_col is None and _is_shifted(features, options)):
        raise NumeracyError(
            f"load_dataset reads the columns of {source} as {list(features)}, which do not fit its rows. In the "
            "configs of README.md, set sep for another delimiter, skiprows for a title, or index_col: false for a "
            "comma at the end of each row. Or pass one file."
        )
    if config.features or config.converters or config.na_values:  # The card has chosen how to read them.
        return splits
    written = _as_written(features, options)
    plain = {name: feature for name, feature in features.items() if isinstance(feature, Value)}
    harms: dict[str, str] = {}
    for split, rows in splits.items():
        # As Arrow, so that no other column is decoded, such as one of images.
        batches = (each.with_format("arrow").iter(_ROWS_AT_ONCE) for each in (written[split], rows))
        for before, after in zip(*batches, strict=True):
            for name in plain.keys() - harms.keys():
                pairs = zip(before[name].to_pylist(), after[name].to_pylist(), strict=True)
                is_text = "string" in plain[name].dtype
                if first := next((pair for pair in pairs if _is_lost(*pair, is_text=is_text)), None):
                    harms[name] = f"{first[0]!r} to {first[1]!r} in {name!r}"
    if not harms:
        return splits
    _logger.warning("load_dataset would change %s, so such columns stay text.", first_few(sorted(harms.values())))
    texts = list(harms)
    return {
        split: concatenate_datasets(
            [rows.remove_columns(texts), written[split].select_columns(texts)], axis=1
        ).select_columns(list(features))
        if len(texts) < len(features)
        else written[split]
        for split, rows in splits.items()
    }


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


def _is_lost(text: str | None, value: Any, *, is_text: bool) -> bool:
    """`2.50` is still 2.5, and `NA` among numbers is a gap. `00731`, `+4420` and the country `NA` are not kept."""
    text = (text or "").strip()
    if value is None:
        return is_text and bool(text)
    if not isinstance(value, int | float):
        return False
    return bool(re.match(r"-?0\d|\+\d{7}", text)) or (text.isdecimal() and Decimal(text) != value)


def check_json(file: Path) -> None:
    def check(text: str) -> None:
        if not math.isclose(round(float(text), _JSON_DECIMALS), float(text), rel_tol=1e-6):
            raise NumeracyError(
                f"load_dataset rounds the numbers of {file} to ten decimals, which would change {text}. "
                "Save it as JSON Lines, whose numbers stay whole."
            )

    with suppress(json.JSONDecodeError):  # JSON Lines under this ending.
        json.loads(file.read_bytes(), parse_float=check)
