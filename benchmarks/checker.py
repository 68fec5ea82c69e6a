"""Measures `check` beside the other checkers on PyPI, and writes results/benchmarks/checker.json.

    pip install factguard-check==0.2.1 figured==0.4.3
    python benchmarks/checker.py FOLDER

FOLDER holds hitab/, accuracy_shared_task/, logicnlg/ and scigen/. Each set has a part for tuning the rules, which
--tuning measures without the peers and without writing a record, and a part that is reported.
"""

import ast
import csv
import io
import json
import lzma
import random
import re
import sys
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from number_checks import share

from numeracy import NumeracyError, check, find_numbers
from numeracy.data.catalog import build_dataset
from numeracy.data.sources import built_data
from numeracy.io.contexts import read_source
from numeracy.io.records import library_versions, write_record
from numeracy.modeling.text_tables import Table, header_rows

HERE = Path(__file__).resolve().parent
PEERS = ("factguard-check", "figured")


class Found(NamedTuple):
    start: int
    end: int
    verdict: str


Checker = Callable[[str, Any], list[Found]]


def ours(text: str, source: Any) -> list[Found]:
    try:
        results = check(text, source, locale="en")
    except NumeracyError:  # As for a decimal comma. Its numbers count as skipped.
        return []
    return [Found(each.number.start, each.number.end, each.verdict) for each in results]


def as_records(source: Any) -> Any:
    """The peers take data, and no prose. A table's rows become dicts, with numbers for the cells that are one."""
    if isinstance(source, dict):
        return source
    if isinstance(source, list) and all(isinstance(each, str | Table) for each in source):
        return [record for each in source for record in as_records(each)]
    table = read_source(source, "en")
    if isinstance(table, str):
        return [{"text": table} | {f"number {at}": float(each.value) for at, each in enumerate(find_numbers(table))}]
    first = header_rows(table.rows)
    names = [" ".join(row[at] for row in table.rows[:first] if at < len(row)).strip() for at in range(table.width)]
    names = [name if name and names.count(name) == 1 else f"{name} {at}" for at, name in enumerate(names)]

    def value(cell: str) -> Any:
        found = find_numbers(cell)
        return float(found[0].value) if found and found[0].text == cell.strip() else cell

    return [dict(zip(names, map(value, row), strict=False)) for row in table.rows[first:]]


def factguard(text: str, source: Any) -> list[Found]:
    from factguard import check as run

    names = {"derived": "supported", "unsupported": "unverified"}
    return [
        Found(each.start, each.end, names.get(each.status, each.status))
        for each in run(text, as_records(source)).verdicts
    ]


def figured(text: str, source: Any) -> list[Found]:
    """It has no verdict for a contradiction, so whatever it cannot trace counts as one."""
    from figured import trace

    records = as_records(source)
    rows = (
        [{"value": float(each.value)} for each in find_numbers(json.dumps(records))]
        if isinstance(records, dict)
        else records
    )
    names = {"grounded": "supported", "ungrounded": "contradicted"}
    results = trace(text, rows).results
    return [Found(each.figure.start, each.figure.end, names[each.status]) for each in results if each.status in names]


def is_in_part(name: str, tuning: bool) -> bool:
    return zlib.crc32(name.encode()) % 2 != tuning


def lines_of(path: Path) -> list[Any]:
    return [json.loads(line) for line in lzma.decompress(path.read_bytes()).splitlines()]


def files_in(path: Path) -> dict[str, str]:
    with tarfile.open(path) as archive:
        return {Path(each.name).name: archive.extractfile(each).read().decode() for each in archive if each.isfile()}


def shares(counts: dict[str, dict[str, list[bool]]]) -> dict[str, Any]:
    """A checker that flags nothing has no precision."""
    pairs = {name: [(sum(each), len(each)) for each in groups.values() if each] for name, groups in counts.items()}
    return {name: share(each) for name, each in pairs.items() if each}


def tally() -> dict[str, dict[str, list[bool]]]:
    return defaultdict(lambda: defaultdict(list))


def verdict_at(found: list[Found], position: int) -> str | None:
    return next((each.verdict for each in found if each.start <= position < each.end), None)


def hitab_pairs(folder: Path, tuning: bool) -> Iterator[tuple[str, Any, str, str, int]]:
    """Sentences that quote a cell, each with a copy that has a neighbouring cell in its place, and where that is."""
    tables, rng, seen = files_in(folder / "tables_raw.tar.xz"), random.Random(0), set()
    for row in lines_of(folder / "dev_samples.jsonl.xz"):
        cells = row["linked_cells"]["quantity_link"].get("[ANSWER]", {})
        if not is_in_part(row["table_id"], tuning) or row["aggregation"] != ["none"] or len(cells) != 1:
            continue
        table, sentence = json.loads(tables[f"{row['table_id']}.json"]), row["sub_sentence"]
        grid, (down, across) = table["texts"], ast.literal_eval(next(iter(cells)))

        def written(down: int, across: int, grid: list[list[str]] = grid) -> str:
            cell = grid[down][across] if 0 <= down < len(grid) and 0 < across < len(grid[down]) else ""
            return cell.removesuffix("%") if re.fullmatch(r"\d[\d,]*(?:\.\d+)?%?", cell) else ""

        own = written(down, across)
        quotes = list(re.finditer(rf"(?<![\w.,]){re.escape(own)}(?![\w]|[.,]\d)", sentence)) if own else []
        others = [written(down + by, across + over) for by, over in ((-1, 0), (1, 0), (0, -1), (0, 1))]
        others = [
            each
            for each in others
            if each and each not in sentence and float(each.replace(",", "")) != float(own.replace(",", "") or 0)
        ]
        if len(quotes) == 1 and others and not re.fullmatch(r"(?:19|20)\d\d", own) and (sentence, own) not in seen:
            seen.add((sentence, own))
            swapped = sentence[: quotes[0].start()] + rng.choice(others) + sentence[quotes[0].end() :]
            yield row["table_id"], [[table["title"]], *grid], sentence, swapped, quotes[0].start()


def hitab(checker: Checker, folder: Path, tuning: bool) -> dict[str, Any]:
    counts = tally()
    for name, table, sentence, swapped, position in hitab_pairs(folder / "hitab", tuning):
        true, false = (verdict_at(checker(text, table), position) for text in (sentence, swapped))
        counts["true_supported"][name].append(true == "supported")
        counts["true_contradicted"][name].append(true == "contradicted")
        counts["swapped_caught"][name].append(false not in ("supported", None))
        counts["swapped_contradicted"][name].append(false == "contradicted")
    return shares(counts)


def everyday_sources(tuning: bool) -> list[Any]:
    names = ("tuning", "tuning_more", "tuning_varied") if tuning else ("test",)
    return [each for name in names for each in json.loads((HERE / f"everyday_claims/{name}.json").read_bytes())]


def everyday(checker: Checker, folder: Path, tuning: bool) -> dict[str, Any]:
    counts = tally()
    for index, each in enumerate(everyday_sources(tuning)):
        for claim in each["claims"]:
            verdicts, kind = (
                {found.verdict for found in checker(claim["text"], each["source"])},
                str(claim["true"]).lower(),
            )
            counts[f"{kind}_flagged"][str(index)].append(bool(verdicts - {"supported"}))
            counts[f"{kind}_contradicted"][str(index)].append("contradicted" in verdicts)
    return shares(counts)


# The publishers' column codes, as a reader of a box score knows them.
STATISTICS = {
    "MIN": "Minutes",
    "PTS": "Points",
    "REB": "Rebounds",
    "OREB": "Offensive rebounds",
    "DREB": "Defensive rebounds",
    "AST": "Assists",
    "STL": "Steals",
    "BLK": "Blocks",
    "TO": "Turnovers",
    "TOV": "Turnovers",
    "PF": "Fouls",
    "FGM": "FG made",
    "FGA": "FG attempted",
    "FG_PCT": "Field goal %",
    "FG3M": "3Pt made",
    "FG3A": "3Pt attempted",
    "FG3_PCT": "Three-point %",
    "FTM": "FT made",
    "FTA": "FT attempted",
    "FT_PCT": "Free throw %",
    "WINS": "Wins",
    "LOSSES": "Losses",
    **{f"PTS_QTR{quarter}": f"Points Q{quarter}" for quarter in range(1, 5)},
}


def reports(folder: Path, tuning: bool) -> Iterator[tuple[str, str, list[Table], list[range]]]:
    """Each generated report, its box score, and the characters of its number errors."""
    texts = files_in(folder / "texts.tar.xz")
    errors = [row for row in csv.DictReader(io.StringIO((folder / "gsml.csv").read_text())) if row["TYPE"] == "NUMBER"]
    for game in lines_of(folder / "shared_task.jsonl.xz"):
        name = f"{game['shared_task_text_id']}.txt"
        if int(name[1:4]) % 2 != tuning:
            continue
        box = game["box_score"]
        codes = [code for code in STATISTICS if code in box]
        players = [[player, *(box[code][key] for code in codes)] for key, player in box["PLAYER_NAME"].items()]
        lines = [ast.literal_eval(str(game[side])) for side in ("home_line", "vis_line")]
        keys = [key for key in lines[0] if key[5:] in STATISTICS]
        teams = [[line["TEAM-CITY"], line["TEAM-NAME"], *(line[key] for key in keys)] for line in lines]
        tables = [
            Table([["Player", *map(STATISTICS.get, codes)], *players]),
            Table([["City", "Team", *(STATISTICS[key[5:]] for key in keys)], *teams]),
        ]
        words = [found.span() for found in re.finditer(r"\S+", texts[name])]
        spans = [
            range(words[int(row["DOC_TOKEN_START"]) - 1][0], words[int(row["DOC_TOKEN_END"]) - 1][1])
            for row in errors
            if row["TEXT_ID"] == name
        ]
        yield name, texts[name], tables, spans


def shared_task(checker: Checker, folder: Path, tuning: bool) -> dict[str, Any]:
    counts = tally()
    for name, text, tables, errors in reports(folder / "accuracy_shared_task", tuning):
        found = [range(each.start, each.end) for each in checker(text, tables) if each.verdict == "contradicted"]
        counts["recall"][name] += [any({*error} & {*each} for each in found) for error in errors]
        counts["precision"][name] += [any({*error} & {*each} for error in errors) for each in found]
    return shares(counts)


def logicnlg(checker: Checker, folder: Path, tuning: bool) -> dict[str, Any]:
    """Of the pairs whose sentences differ in a number, the first of each table."""
    tables, counts = files_in(folder / "logicnlg/tables.tar.xz"), tally()
    pairs = json.loads(
        lzma.decompress((folder / f"logicnlg/{'val' if tuning else 'test'}_lm_pos_neg.json.xz").read_bytes())
    )
    for name, own in pairs.items():
        table = Table([line.split("#") for line in tables[name].splitlines()], own[0]["pos"][2])
        numbers = [[sorted(re.findall(r"\d+", pair[side][0])) for side in ("pos", "neg")] for pair in own]
        for pair in [
            pair for pair, (true, false) in zip(own, numbers, strict=True) if true and false and true != false
        ][:1]:
            for kind, side in (("true", "pos"), ("false", "neg")):
                verdicts = {each.verdict for each in checker(pair[side][0], table)}
                counts[f"{kind}_flagged"][name].append(bool(verdicts - {"supported"}))
                counts[f"{kind}_contradicted"][name].append("contradicted" in verdicts)
    return shares(counts)


def scigen(checker: Checker, folder: Path, tuning: bool) -> dict[str, Any]:
    """Changes one random digit of each number that `check` takes for a claim, in turn."""
    data, rng, counts = built_data(build_dataset("scigen", folder / "scigen"), None, {}), random.Random(0), tally()
    for example in data.stream("validation" if tuning else "test_cl", "en"):
        text, table = example.answer, example.context
        untouched = checker(text, table)
        for start, end, _ in ours(text, table):
            if places := [at for at in range(start, end) if text[at] in "0123456789"]:
                at = rng.choice(places)
                digit = rng.choice(
                    [each for each in "0123456789" if each != text[at] and (each != "0" or at != places[0])]
                )
                true, false = (
                    verdict_at(untouched, at),
                    verdict_at(checker(text[:at] + digit + text[at + 1 :], table), at),
                )
                counts["true_flagged"][table].append(true not in ("supported", None))
                counts["true_contradicted"][table].append(true == "contradicted")
                counts["false_flagged"][table].append(false not in ("supported", None))
    return shares(counts)


if __name__ == "__main__":
    is_tuning = "--tuning" in sys.argv
    checkers = {"numeracy": ours} | ({} if is_tuning else dict(zip(PEERS, (factguard, figured), strict=True)))
    measured: dict[str, Any] = defaultdict(dict)
    for measure in (hitab, everyday, shared_task, logicnlg, scigen):
        for title, each_checker in checkers.items():
            figures = measured[measure.__name__][title] = measure(each_checker, Path(sys.argv[1]), is_tuning)
            print(
                measure.__name__,
                title,
                {name: f"{each['share']:.1%} of {each['total']}" for name, each in figures.items()},
            )
    if not is_tuning:
        versions = library_versions() | {name: version(name) for name in PEERS}
        write_record(HERE.parent / "results/benchmarks/checker.json", {"sets": measured, "versions": versions})
