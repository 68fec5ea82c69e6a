"""Reads the sources of `check`. Unlike a model's context, they may be several tables, or nested JSON."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from numeracy.checking.facts import Facts
from numeracy.checking.prose_facts import read_prose
from numeracy.checking.table_facts import TableReader, with_thousands_named
from numeracy.io.cells import as_grid
from numeracy.io.json_tables import json_table
from numeracy.io.merging import read_sources
from numeracy.io.text_files import parse_json, read_text, without_fence
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_tables import Table

_DEEPEST = 50
_Path = tuple[str, ...]


def source_name(source: Any, index: int) -> str:
    return Path(source).name if isinstance(source, os.PathLike) else f"source {index + 1}"


def read_parts(given: Sequence[Any], locale: str, **options: Any) -> list[tuple[int, str | Table]]:
    """Each text and table, with the index of the source that holds it. `options` are those of `read_sources`."""
    parts = [(index, part) for index, source in enumerate(given) for part in _parts(source)]
    read = read_sources([part for _, part in parts], locale, **options)
    return [(index, content) for (index, _), content in zip(parts, read, strict=True)]


def facts_of(parts: Sequence[str | Table], locale: str) -> Facts:
    facts, has_several_tables = Facts(locale), sum(isinstance(part, Table) for part in parts) > 1
    for index, part in enumerate(parts):
        if isinstance(part, Table):
            read_prose(part.caption, index, facts, is_caption=True)
            TableReader(part, index, facts, is_one_of_several=has_several_tables).read()
        else:
            read_prose(part, index, facts)
    return facts


def _parts(source: Any) -> list[Any]:
    if isinstance(source, list) and source and all(isinstance(row, list) for row in source):
        return [[*map(with_thousands_named, source)]]
    document = _document(source)
    if document is None:
        return [source]
    groups: dict[_Path, list[dict[str, Any]]] = defaultdict(list)
    for group, row in _objects(document, ()):
        groups[group].append(row)
    # Texts at the top, such as a name or a currency, hold for all that is below.
    title = "; ".join(f"{key}: {value}" for key, value in document.items() if isinstance(value, str))
    return [as_grid(rows)._replace(title=" ".join(title.split())) for rows in groups.values()]


def _document(source: Any) -> Any:
    """The source as JSON, if it is a mapping, or holds JSON that is more than one table."""
    if isinstance(source, Mapping):
        return source
    if isinstance(source, os.PathLike) and Path(source).suffix.lower() == ".json":
        text = read_text(Path(source))
    elif isinstance(source, str) and (text := without_fence(source).strip()).startswith("{"):
        pass
    else:
        return None
    try:
        document = parse_json(text, "The source")
    except NumeracyError:  # It may be JSON Lines or prose, and its reader names any fault.
        return None
    return document if isinstance(document, dict) and not _is_one_table(document) else None


def _is_one_table(document: dict[str, Any]) -> bool:
    try:
        table = json_table(document, "The source")
    except NumeracyError:
        return False
    nested = [value for value in document.values() if isinstance(value, dict | list)]
    is_all_read = (
        len(nested) < 2
        or not any(isinstance(each, dict) for each in nested)
        or all(isinstance(each, dict) for each in nested)
        or "schema" in document
    )
    is_flat = not any(
        isinstance(cell, dict | list) for row in table.rows if isinstance(row, dict) for cell in row.values()
    )
    return (
        is_all_read
        and is_flat
        and not (
            len(nested) > 1
            and len({frozenset(each) for each in nested if isinstance(each, dict)}) > 1
            and "schema" not in document
        )
    )


def _objects(value: Any, path: _Path, names: _Path = (), depth: int = 0) -> Iterator[tuple[_Path, dict[str, Any]]]:
    """A row for each object, labelled by the keys and the names above it. Objects of one shape share a table."""
    if depth > _DEEPEST:
        raise NumeracyError(f"The source is nested more than {_DEEPEST} levels deep. Flatten it.")
    if isinstance(value, list | tuple):
        for item in value:
            yield from _objects(
                item if isinstance(item, Mapping | list | tuple) else {"value": item}, (*path, ""), names, depth + 1
            )
        return
    items = {str(key).replace("_", " "): each for key, each in value.items()}
    cells = {key: each for key, each in items.items() if not isinstance(each, Mapping | list | tuple)}
    if cells:
        labels = {" " * level: name for level, name in enumerate([*names, *filter(None, path)][-4:] or [""], 1)}
        yield (str(len(path)), str(len(labels)), *cells), labels | cells
    # What is inside a list's item is of that item, as a player's statistics are.
    own = [each for each in cells.values() if isinstance(each, str)][:1] if path and not path[-1] else []
    for key, each in items.items():
        if key not in cells:
            yield from _objects(each, (*path, key), (*names, *own), depth + 1)
