"""Keeps access tokens and this machine's paths out of what is published."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.compute
import pyarrow.parquet
from huggingface_hub import get_token

from numeracy.io.writing import write_json
from numeracy.model_cards.dataset_contents import without_contents
from numeracy.modeling.errors import NumeracyError

_TOKEN = r"hf_[A-Za-z0-9]{30,}"
_SHORTEST_TOKEN = 12  # A shorter one is a stand-in such as `test`, which any text may hold.
_USUAL_PATHS = r"/(?:home|Users|root|tmp|mnt|scratch)/\w|[A-Za-z]:\\+Users\\"
_ABSOLUTE = re.compile(r"(?:~?/|[A-Za-z]:\\|\.\.?/)\w")
_NAMES_A_PATH = re.compile(r"(?:path|file|dir|folder)$")
_BINARY = (".safetensors", ".png")


def remove_paths(settings_file: Path) -> None:
    """Transformers notes in a config where it was loaded from, and keeps whatever else was set on it."""

    def cleaned(settings: Any) -> Any:
        if not isinstance(settings, dict):
            return settings
        return {
            key: cleaned(value)
            for key, value in settings.items()
            if not (isinstance(value, str) and _NAMES_A_PATH.search(key) and _ABSOLUTE.match(value))
        }

    settings = json.loads(settings_file.read_text(encoding="utf-8"))
    if cleaned(settings) != settings:
        write_json(settings_file, cleaned(settings))


def check_private(files: Mapping[str, Path], origin: Path | None) -> None:
    """The message says where the find is, and never repeats it."""
    own = get_token() or ""
    tokens = "|".join([_TOKEN, *[re.escape(own)] * (len(own) >= _SHORTEST_TOKEN)])
    folders = [folder.resolve() for folder in (Path.home(), Path.cwd(), origin) if folder]
    paths = "|".join([_USUAL_PATHS, *(re.escape(str(folder)) for folder in folders if len(folder.parts) > 2)])
    # The rows first, since a card repeats one of them.
    for name, file in sorted(files.items(), key=lambda each: each[1].suffix != ".parquet"):
        if file.suffix == ".parquet":
            _check_rows(name, file, tokens)
        elif file.suffix not in _BINARY:
            text = file.read_text(encoding="utf-8", errors="replace")
            # After a host's name, `/home` is part of an address.
            for pattern, what in ((tokens, "an access token"), (rf"(?<![\w.-])(?:{paths})", "a local path")):
                if found := re.search(pattern, text if pattern == tokens else without_contents(text)):
                    # The staged card may have gained metadata, and it is the user's own that has to be mended.
                    own_file = origin / name if origin and (origin / name).is_file() else file
                    own_text = own_file.read_text(encoding="utf-8", errors="replace")
                    line = own_text.count("\n", 0, (re.search(pattern, own_text) or found).start()) + 1
                    raise NumeracyError(f"{name}, line {line} holds {what}, which must not be published. Remove it.")


def _check_rows(name: str, file: Path, tokens: str) -> None:
    """Rows may well speak of paths, so only tokens count in them."""
    with pyarrow.parquet.ParquetFile(file) as rows:
        for batch in rows.iter_batches():
            for column, cells in zip(batch.schema.names, batch.columns, strict=True):
                if _holds(cells, tokens):
                    raise NumeracyError(f"{name} holds an access token in the column {column!r}. Remove it.")


def _holds(cells: Any, pattern: str) -> bool:
    if cells.type in (pyarrow.string(), pyarrow.large_string(), pyarrow.binary(), pyarrow.large_binary()):
        return bool(pyarrow.compute.any(pyarrow.compute.match_substring_regex(cells, pattern)).as_py())
    return not pyarrow.types.is_primitive(cells.type) and bool(re.search(pattern, str(cells.to_pylist())))
