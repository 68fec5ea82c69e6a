"""DROP (Dua et al., 2019), from its original JSON or zip, the Hub's schema, or the flattened evaluation file."""

import gzip
import hashlib
import logging
import random
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from pathlib import Path, PurePath
from typing import Any

from numeracy.dataset_scripts.built import DEFAULT_CONFIG, BuiltDataset, Rows, in_usual_order, split_in_name
from numeracy.io.archives import members
from numeracy.io.cells import Row
from numeracy.io.downloads import download
from numeracy.io.examples import SPAN_SEPARATOR
from numeracy.io.tables import read_table
from numeracy.io.text_files import decode, parse_json
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.text_numbers import parse_number

_logger = logging.getLogger(__name__)

NAME = "drop"
URL = "https://s3-us-west-2.amazonaws.com/allennlp/datasets/drop/drop_dataset.zip"
SHA256 = "39d2278a29fd729de301b111a45f434c24834f40df8f4ff116d864589e3249d6"
_ENDINGS = (".json", ".jsonl", ".jsonl.gz", ".parquet", ".zip")
_FEWEST_TO_DIVIDE = 20  # Passages.
_FLAT_CONTEXT = re.compile(r"Passage: (?P<passage>.*)\nQuestion: (?P<question>.*)\nAnswer:\s*", re.DOTALL)


def build(path: Path | None, seed: int) -> BuiltDataset:
    """`path` is a file, or a folder whose files name their splits. By default the publisher's zip is fetched."""
    path = path or download(URL, NAME, SHA256)
    if not path.exists():
        raise NumeracyError(f"{path} does not exist. Pass DROP's zip, one of its files, or a folder of them.")
    files = [file for file in sorted(path.rglob("*")) if file.name.endswith(_ENDINGS)] if path.is_dir() else [path]
    parts = [part for file in files for part in _read(file)]
    splits: dict[str, list[Rows]] = {}
    for name, records in parts:
        if split := split_in_name(name) or ("train" if len(parts) == 1 else None):
            splits.setdefault(split, []).append(_answerable(convert(records), name))
        else:
            _logger.warning("Skipped %s: its name does not say train, dev or test.", name)
    cleaned: dict[str, Callable[[], Rows]] = {
        split: rows.copy for split in in_usual_order(splits) if (rows := _merge(splits[split], split))
    }
    if not cleaned:
        raise NumeracyError(f"Found no DROP questions in {path}. Pass DROP's zip, or files named train, dev or test.")
    configs = {DEFAULT_CONFIG: cleaned}
    if "validation" in cleaned and len({row["passage"] for row in cleaned["validation"]()}) >= _FEWEST_TO_DIVIDE:
        dev = cleaned["validation"]()
        training = {"train": cleaned["train"]} if "train" in cleaned else {}
        configs["halved-dev"] = training | _divide(dev, {"validation": 0.5, "test": 0.5}, seed)
        configs["dev-only"] = _divide(dev, {"train": 0.75, "validation": 0.05, "test": 0.2}, seed)
    return BuiltDataset(NAME, configs, {"files": [name.name for name, _ in parts]})


def _divide(rows: Rows, shares: Mapping[str, float], seed: int) -> dict[str, Callable[[], Rows]]:
    """By passage, so that no passage is on two sides."""
    passages = sorted({row["passage"] for row in rows})
    random.Random(seed).shuffle(passages)
    bounds = pairwise(round(share * len(passages)) for share in accumulate(shares.values(), initial=0))
    groups = {split: set(passages[start:end]) for split, (start, end) in zip(shares, bounds, strict=True)}
    return {split: [row for row in rows if row["passage"] in group].copy for split, group in groups.items()}


def has_drop_schema(cells: Mapping[str, Any]) -> bool:
    """Whether a first row is DROP's in the Hub's or the original form, rather than a table of named columns."""
    return "answers_spans" in cells or any(isinstance(value, dict) and "qa_pairs" in value for value in cells.values())


def to_rows(records: Sequence[Row], name: str) -> list[Row]:
    """DROP records as rows with the usual columns."""
    return [Row(f"{name}, question {row['id']}", row) for row in _answerable(convert(records), name)]


def convert(records: Sequence[Row]) -> Rows:
    rows: Rows = []
    for where, record, _ in records:
        try:
            if "answers_spans" in record:
                rows.append(_from_hub(record))
            elif "ref_text" in record:
                rows.append(_from_flat(record, f"flat-{len(rows) + 1}"))
            else:
                rows.extend(_from_original(record))
        except (AttributeError, KeyError, TypeError) as error:
            raise NumeracyError(
                f"{where} is not in a DROP format ({type(error).__name__}: {error}). "
                "Pass the original JSON, or rows in the schema of ucinlp/drop."
            ) from error
    return rows


def _read(file: Path) -> Iterator[tuple[PurePath, list[Row]]]:
    """Each file's records."""
    try:
        if file.suffix == ".zip":
            for member in members(file):
                if member.path.suffix == ".json":
                    yield member.path, [Row(str(member.path), parse_json(member.text(), str(member.path)))]
        elif file.suffix == ".gz":
            lines = decode(gzip.decompress(file.read_bytes()), str(file)).split("\n")
            located = ((f"{file}, line {number}", line) for number, line in enumerate(lines, start=1))
            yield file, [Row(where, parse_json(line, where)) for where, line in located if line.strip()]
        else:
            yield file, list(read_table(file))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise NumeracyError(f"{file} is damaged: {error}. Download it again.") from error


def _row(identifier: Any, passage: str, question: str, kind: str, answers: Sequence[Sequence[str]]) -> dict[str, Any]:
    tidy = (tuple(" ".join(span.split()) for span in answer if span.strip()) for answer in answers)
    accepted = [list(answer) for answer in dict.fromkeys(tidy) if answer]
    return {
        "id": str(identifier or hashlib.sha256(f"{passage}\n{question}".encode()).hexdigest()[:16]),
        "passage": passage.strip(),
        "question": question.strip(),
        "answer": SPAN_SEPARATOR.join(accepted[0]) if accepted else "",
        "answer_spans": accepted,
        "type": kind,
    }


def _from_original(sections: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for section in sections.values():
        for pair in section["qa_pairs"]:
            answers = [answer_spans(answer) for answer in [pair["answer"], *(pair.get("validated_answers") or [])]]
            kind = next((kind for kind, spans in answers if any(spans)), "")
            yield _row(
                pair.get("query_id"), section["passage"], pair["question"], kind, [spans for _, spans in answers]
            )


def answer_spans(answer: Mapping[str, Any]) -> tuple[str, list[str]]:
    """An original answer's type and spans, in the official order of precedence."""
    if (number := answer.get("number")) not in (None, ""):
        return "number", [str(number)]
    if spans := answer.get("spans"):
        return "span" if len(spans) == 1 else "spans", list(spans)
    date = answer.get("date") or {}
    return "date", [" ".join(str(date.get(part, "")) for part in ("day", "month", "year")).strip()]


def _from_hub(record: Mapping[str, Any]) -> dict[str, Any]:
    """The Hub flattens all annotators' answers into one list, so the parts of one answer have to be inferred."""
    spans, kinds = list(record["answers_spans"]["spans"]), list(record["answers_spans"]["types"])
    # One annotator gives a single number or date, and never the same span twice.
    is_one_answer = len(spans) > 1 and set(kinds) == {"span"} and len(set(spans)) == len(spans)
    answers = [spans] if is_one_answer else [[span] for span in spans]
    kind = "spans" if is_one_answer else next(iter(kinds), "")
    return _row(record.get("query_id"), record["passage"], record["question"], kind, answers)


def _from_flat(record: Mapping[str, Any], identifier: str) -> dict[str, Any]:
    parts = _FLAT_CONTEXT.fullmatch(record["context"])
    if parts is None:
        raise KeyError("Passage: ... Question: ... Answer:")
    answers = [record["completion"], *record["ref_text"].split("|")]
    kind = "text" if parse_number(answers[0]) is None else "number"
    return _row(identifier, parts["passage"], parts["question"], kind, [[answer] for answer in answers])


def _answerable(rows: Rows, name: object) -> Rows:
    answered = [row for row in rows if row["answer"] and row["question"]]
    if left_out := len(rows) - len(answered):
        _logger.warning("%s: left out %d questions that have no answer or no text.", name, left_out)
    return answered


def _merge(files: list[Rows], split: str) -> Rows:
    """Published samples overlap. Repeats within one file stay, as they do in the official scores."""
    merged: Rows = []
    for rows in files:
        earlier = {(row["passage"], row["question"]) for row in merged}
        merged += [row for row in rows if (row["passage"], row["question"]) not in earlier]
    if repeats := sum(map(len, files)) - len(merged):
        _logger.warning("%s: left out %d questions that an earlier file already has.", split, repeats)
    return merged
