"""WikiBio (Lebret et al., 2016): write the start of a biography from its infobox. Read one article at a time."""

import logging
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path, PurePosixPath
from typing import Any

from numeracy.dataset_scripts.built import DEFAULT_CONFIG, BuiltDataset, in_usual_order, split_in_name
from numeracy.io.archives import ARCHIVE_ENDINGS, Member, members
from numeracy.io.downloads import download
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_tables import key_value_table

_logger = logging.getLogger(__name__)

NAME = "wikibio"
URL = "https://huggingface.co/datasets/michaelauli/wiki_bio/resolve/main/data/wikipedia-biography-dataset.zip"
SHA256 = "0de0fef4cc6c9182138939134b81b6ac33ffbc989b6d23a2d9ef1e50c49b8032"
_BRACKETS = {"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"}


def build(path: Path | None, seed: int) -> BuiltDataset:
    path = path or download(URL, NAME, SHA256)
    files = {file.path: file for file in members(path)}
    boxes: dict[str, PurePosixPath] = {}
    # An archive is often left beside what it was unpacked to, so loose files win.
    for box in sorted(files, key=lambda file: any(part.endswith(ARCHIVE_ENDINGS) for part in file.parts)):
        if box.suffix == ".box" and (split := split_in_name(box)) and boxes.setdefault(split, box) != box:
            _logger.warning("Skipped %s, since the split %s is read from %s.", box, split, boxes[split])
    if not boxes:
        raise NumeracyError(f"{path} has no train.box, valid.box or test.box. Pass WikiBio's zip or its folder.")
    rows = {split: partial(_rows, split, boxes[split], files) for split in in_usual_order(boxes)}
    return BuiltDataset(NAME, {DEFAULT_CONFIG: rows}, {})


def _rows(split: str, box: PurePosixPath, files: Mapping[PurePosixPath, Member]) -> Iterator[dict[str, Any]]:
    empty = 0
    for number, (line, text) in enumerate(zip_longest(files[box].lines(), _texts(box, files)), start=1):
        if line is None or text is None:
            raise NumeracyError(f"{box} and its texts differ in length, from article {number} on. Download them again.")
        fields = _fields(line, f"{box}, line {number}")
        title = fields.pop("article title", "")
        if fields and text.strip():
            source = key_value_table(list(fields.items()), title).text()
            yield {"id": f"{split}-{number}", "source": source, "target": _restore(text.split())}
        else:
            empty += 1
    if empty:
        _logger.warning("%s: left out %d articles with an empty infobox or text.", box, empty)


def _texts(box: PurePosixPath, files: Mapping[PurePosixPath, Member]) -> Iterator[str]:
    """The whole first paragraph where the files have it, or else its first sentence."""
    sentences, counts, summaries = (files.get(box.with_suffix(suffix)) for suffix in (".sent", ".nb", ".summary"))
    if sentences and counts:
        lines = sentences.lines()
        for number, count in enumerate(counts.lines(), start=1):
            if not count.strip().isdecimal() or len(taken := list(islice(lines, int(count)))) < int(count):
                raise NumeracyError(f"{counts.path}, line {number} does not fit {sentences.path}. Download them again.")
            yield " ".join(taken)
    elif summaries:
        yield from summaries.lines()
    else:
        raise NumeracyError(f"{box} has no texts beside it. Add its .sent and .nb files, or a .summary file.")


def _fields(line: str, where: str) -> dict[str, str]:
    tokens: dict[str, list[tuple[int, str]]] = {}
    for item in filter(str.strip, line.split("\t")):
        name, colon, token = item.partition(":")
        if not colon:
            raise NumeracyError(f"{where} has {item[:40]!r} where field_N:token should be. Use the publisher's file.")
        key, _, position = name.rpartition("_")
        if token != "<none>":
            numbered = bool(key) and position.isdecimal()
            tokens.setdefault(key if numbered else name, []).append((int(position) if numbered else 0, token))
    return {
        key.replace("_", " "): _restore([token for _, token in sorted(value, key=lambda pair: pair[0])])
        for key, value in tokens.items()
    }


def _restore(tokens: list[str]) -> str:
    return " ".join(_BRACKETS.get(token, token) for token in tokens)
