"""The part of a dataset's card that shows how to load it, its columns and a row."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow.parquet

from numeracy.model_cards.cards import as_text, render
from numeracy.modeling.errors import first_few

# Marked, so that publishing a published copy replaces it.
_START, _END = "<!-- numeracy publish rewrites this part -->", "<!-- end of that part -->"
_MOST_CHARACTERS, _MOST_ITEMS = 300, 10


def without_contents(card: str) -> str:
    return re.sub(rf"(?ms)^{_START}$.*?^{_END}$\n?", "", card)


def with_contents(card: str, repo_id: str, folder: Path, row_counts: Mapping[str, Mapping[str, int]]) -> str:
    """From the files in `folder`, so that the card shows nothing that is not published."""
    configs = [_config(name, splits, folder) for name, splits in row_counts.items()]
    contents = render("contents.md", repo_id=repo_id, configs=configs)
    return f"{without_contents(card).rstrip()}\n\n{_START}\n{contents}{_END}\n"


def sheet_notes(titles: list[str]) -> str:
    """Parquet has no place for a sheet's title, which may be all that says that the amounts are in thousands."""
    notes = "".join(f"\n\nAbove the header: {as_text(title)}" for title in titles)
    return notes and f"\n## Notes in the original files{notes}\n"


def _config(name: str, row_counts: Mapping[str, int], folder: Path) -> dict[str, Any]:
    from datasets import Features  # Takes a second, and models do not need it.

    split = next(iter(row_counts))
    with pyarrow.parquet.ParquetFile(folder / name / f"{split}.parquet") as file:
        features, [row] = Features.from_arrow_schema(file.schema_arrow), next(file.iter_batches(1)).to_pylist()
    shown = {column: _shortened(value) for column, value in row.items()}
    # No line of JSON begins with a backtick, so no value can end the code block.
    example = json.dumps(shown, indent=2, ensure_ascii=False, default=str)
    columns = [["Column", "Type"], *([column, _type(feature)] for column, feature in features.items())]
    return {"name": name, "split": split, "columns": columns, "example": example, "is_shortened": "…" in example}


def _type(feature: Any) -> str:
    from datasets import ClassLabel, Value

    if isinstance(feature, ClassLabel):
        return f"class label: {first_few([f'{index} is {name}' for index, name in enumerate(feature.names)])}"
    if isinstance(feature, dict):
        return "{" + ", ".join(f"{name}: {_type(each)}" for name, each in feature.items()) + "}"
    if hasattr(feature, "feature"):
        return f"list of {_type(feature.feature)}"
    return str(feature.dtype) if isinstance(feature, Value) else type(feature).__name__


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _shortened(each) for name, each in value.items()}
    if isinstance(value, list):
        return [*map(_shortened, value[:_MOST_ITEMS]), *["…"] * (len(value) > _MOST_ITEMS)]
    if isinstance(value, str | bytes) and len(value) > _MOST_CHARACTERS:
        return f"{value[:_MOST_CHARACTERS]!s}…"
    return value
