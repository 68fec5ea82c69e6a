"""InfoTabs (Gupta et al., 2020): does a Wikipedia infobox entail a hypothesis?"""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from numeracy.dataset_scripts.built import DEFAULT_CONFIG, BuiltDataset, in_usual_order
from numeracy.io.archives import Member, members
from numeracy.io.downloads import download
from numeracy.io.text_files import parse_json
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_tables import key_value_table

NAME = "infotabs"
URL = "https://github.com/infotabs/infotabs/archive/34e7dc0900.zip"
LABELS = {"E": "Entailment", "N": "Neutral", "C": "Contradiction"}
_SPLIT_FILE = re.compile(r"infotabs_(train|dev|test_alpha[123])\.tsv")


def build(path: Path | None, seed: int) -> BuiltDataset:
    files = members(path := path or download(URL, NAME))
    named = [(match[1], file) for file in files if (match := _SPLIT_FILE.fullmatch(file.path.name))]
    # Other folders of the repository reuse these names for annotated samples.
    main = [(split, file) for split, file in named if file.path.parent.name == "maindata"] or named
    splits = {split.replace("dev", "validation"): file for split, file in main}
    tables = {file.path.stem: file for file in files if re.fullmatch(r"T\d+\.json", file.path.name)}
    if not splits or not tables:
        raise NumeracyError(f"{path} lacks InfoTabs' infotabs_*.tsv files or its JSON tables. Pass its data folder.")
    rows = {split: partial(_rows, split, splits[split], tables) for split in in_usual_order(splits)}
    return BuiltDataset(NAME, {DEFAULT_CONFIG: rows}, {})


def _rows(split: str, file: Member, tables: Mapping[str, Member]) -> Iterator[dict[str, Any]]:
    linearised: dict[str, str] = {}
    reader = csv.DictReader(io.StringIO(file.text(), newline=""), delimiter="\t")
    for number, row in enumerate(reader, start=1):
        table, hypothesis, label = ((row.get(key) or "").strip() for key in ("table_id", "hypothesis", "label"))
        where = f"{file.path}, line {reader.line_num}"
        if not hypothesis or label not in LABELS:
            raise NumeracyError(f"{where} needs a hypothesis and the label E, N or C. Use the publisher's file.")
        if table not in tables:
            raise NumeracyError(f"{where} names the table {table!r}, whose JSON file is missing. Add all the tables.")
        if table not in linearised:
            linearised[table] = _linearise(tables[table])
        yield {
            "id": f"{split}-{number}",
            "table_id": table,
            "context": linearised[table],
            "question": hypothesis,
            "answer": LABELS[label],
            "type": LABELS[label],
        }


def _linearise(file: Member) -> str:
    infobox = parse_json(file.text(), str(file.path))
    if not isinstance(infobox, dict) or not all(isinstance(values, list) for values in infobox.values()):
        raise NumeracyError(f"{file.path} does not map each key to a list of values. Use the publisher's file.")
    fields = [(key, ", ".join(str(value).strip() for value in values)) for key, values in infobox.items()]
    return key_value_table(sorted(fields, key=lambda field: field[0] != "title")).text()
