"""Human-written questions on tables: TAT-QA, FinQA, HiTab and WikiTableQuestions."""

import csv
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from itertools import permutations, product
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from numeracy.dataset_scripts.built import DEFAULT_CONFIG, BuiltDataset, Rows, split_in_name
from numeracy.dataset_scripts.public_files import expecting, files_named, plain_number, required, rows_of, unpacked
from numeracy.io.archives import members
from numeracy.io.text_files import parse_json
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.expressions import (
    Expression,
    Literal,
    Node,
    chain,
    evaluate,
    is_right,
    literals,
    node,
    parse,
    render,
    rounded,
)
from numeracy.modeling.text_cells import is_bare_amount
from numeracy.modeling.text_tables import CAPTION, Table, column_key

_Record = dict[str, Any]
_Reader = Callable[[Path, bool], Iterable[_Record]]  # Takes a file of questions, and whether they are for training.

_DIGITS = r"(?:(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)"
_SCALE = r"(?:thousand|million|billion)s?"
_CURRENCY = r"(?:(?:US|S|A|C|HK)?\$|[€£¥])"
_AMOUNT = re.compile(rf"(?i)(\(|[-−–])?\+?({_DIGITS})\)?(?:%|percent|{_SCALE}|m|bn)?\)?\.?")


def _build(name: str, path: Path | None, read: _Reader, train: Sequence[str], test: Sequence[str]) -> BuiltDataset:
    """`train` and `test` are the names that those files go by. A folder gives whichever of the two it has."""
    path = required(name, path)
    if path.is_dir():
        files = [(file, names is train) for names in (train, test) if (file := first_file(path, names))]
    else:
        files = [(path, split_in_name(path) == "train")]
    if not files:
        raise NumeracyError(f"{path} has no {train[0]} or {test[0]}. Pass the publisher's file, or its folder.")
    splits: dict[str, Rows] = {"train": [], "validation": [], "test": []}
    for file, is_training in files:
        for number, row in enumerate(read(file, is_training), start=1):
            split = "test" if not is_training else "validation" if is_held_out(row["context"]) else "train"
            splits[split].append({"id": f"{name}{'-train' * is_training}-{number}", **row})
    return BuiltDataset(name, {DEFAULT_CONFIG: {split: rows.copy for split, rows in splits.items() if rows}}, {})


def is_held_out(context: str) -> bool:
    """For validation. By the cells alone, since a table may recur with another text or under another name."""
    return zlib.crc32(context.partition(CAPTION)[0].encode()) % 10 == 0


def first_file(folder: Path, names: Sequence[str]) -> Path | None:
    """Only one, since the publishers' repositories also hold processed copies under the same names."""
    found = (file for name in names for file in files_named(folder, name))
    return min(found, key=lambda file: len(file.parts), default=None)


def _each_record(title: str, convert: Callable[[_Record, bool], Rows], file: Path, is_training: bool) -> Rows:
    rows: Rows = []
    for where, cells, _ in rows_of(file):
        with expecting(title, where):
            rows += convert(cells, is_training)
    return rows


def _tables_beside(file: Path, places: Sequence[str], pattern: str) -> Callable[[str], str]:
    """Looks up a table's text by its folder and name, as in `raw/12.json`."""
    candidates = (folder / place for folder in file.absolute().parents[:2] for place in places)
    source = next((each for each in candidates if each.exists()), None)
    if source is None:
        raise NumeracyError(f"The tables of {file} are missing. Put {' or '.join(places[:2])} beside it.")
    with unpacked(source) as readable:
        texts = {"/".join(each.path.parts[-2:]): each.text() for each in members(readable) if each.path.match(pattern)}

    def text_of(name: str) -> str:
        if name not in texts:
            raise NumeracyError(f"{source} has no table {name}, which {file} asks about. Download both again.")
        return texts[name]

    return text_of


def _row(question: str, context: str, answer: str, expression: str, kind: str) -> _Record:
    return {"question": question, "context": context, "answer": answer, "expression": expression, "type": kind}


def _check_answered(question: _Record, key: str) -> None:
    if "question" in question and key not in question:
        raise NumeracyError(f"The question {question['question']!r} has no answer. Use a file with answers.")


def _amount(text: str) -> Decimal | None:
    """The one number that a text is, in its own scale. Accounting brackets make it negative."""
    found = _AMOUNT.fullmatch(re.sub(rf"{_CURRENCY}|(?<!\d)\s|\s(?!\d)", "", text))
    if not found:
        return None
    size = Decimal(found[2].replace(",", ""))
    return -size if found[1] else size


def _value(expression: Expression) -> Fraction | None:
    try:
        return evaluate(expression)
    except ArithmeticError:
        return None


def _parsed(texts: Iterable[str]) -> Iterator[Expression]:
    for text in texts:
        with suppress(NumeracyError):
            yield parse(text)


def _giving(answer: str, candidates: Iterable[Expression]) -> str:
    """The first that gives the answer, or nothing."""
    return next((render(each) for each in candidates if is_right(_value(each), Decimal(answer))), "")


def tatqa(path: Path | None, seed: int) -> BuiltDataset:
    """Answers are in the table's own scale. The test has only the arithmetic questions."""
    train = ("tatqa_dataset_train.json", "tatqa_dataset_train_rebuilt.json")
    built = _build("tatqa", path, partial(_each_record, "TAT-QA", _tatqa), train, ("tatqa_dataset_dev.json",))
    splits = built.configs[DEFAULT_CONFIG]
    arithmetic = {
        split: kept.copy
        for split, rows in splits.items()
        if (kept := [row for row in rows() if row["type"] not in ("span", "count")])
    }
    return BuiltDataset(built.name, {DEFAULT_CONFIG: splits} | ({"arithmetic": arithmetic} if arithmetic else {}), {})


def _tatqa(record: _Record, is_training: bool) -> Rows:
    paragraphs = " ".join(each["text"] for each in sorted(record["paragraphs"], key=lambda each: int(each["order"])))
    table = Table(record["table"]["table"], paragraphs)
    context, rows = table.text(), []
    for each in record["questions"]:
        _check_answered(each, "answer")
        kind, expression = each["answer_type"], ""
        if kind == "arithmetic":
            kind, (answer, expression) = each["answer_from"], _tatqa_arithmetic(each)
        elif not is_training or each["answer"] is None:
            continue
        elif kind == "count":
            answer = plain_number(each["answer"])
        elif kind == "span" and len(each["answer"]) == 1:
            answer = _tatqa_span(each["answer"][0], table)
        else:
            continue
        if answer:
            rows.append(_row(each["question"], context, answer, expression, kind))
    return rows


def _tatqa_span(text: str, table: Table) -> str:
    """Empty unless it is a number, a year or a whole cell."""
    if (number := _amount(text)) is not None:
        return plain_number(number)
    key = column_key(text)
    return next((" ".join(cell.split()) for row in table.rows for cell in row if column_key(cell) == key), "")


def _tatqa_arithmetic(question: _Record) -> tuple[str, str]:
    """The answer and its expression. Both are empty if the answer is no number, as when it is a date."""
    readings = list(_parsed(_readings(question["derivation"])))
    asks_for_percentage = bool(re.search(r"(?i)percent|%", question["question"]))
    if question["answer"] is None:
        if not readings:
            return "", ""
        # Without an answer to check, `200 * 5%` still must not become 1000.
        is_rate = re.search(r"% ?\*|[*/] ?[\d.]+ ?%", question["derivation"])
        expression = readings[-1 if is_rate else 0]
        if asks_for_percentage and _is_ratio(expression):
            expression = node("*", expression, 100)
        value = _value(expression)
        return ("", "") if value is None else (format(rounded(value), "f"), render(expression))
    try:
        answer = plain_number(question["answer"])
    except ArithmeticError:
        return "", ""
    if question["scale"] == "percent" or asks_for_percentage:
        readings += [node("*", each, 100) for each in readings]
    return answer, _giving(answer, readings)


def _readings(derivation: str) -> list[str]:
    """What a derivation may mean: `(5)` is -5 or 5, and `5%` is 5 or 5 / 100. The likeliest comes first."""
    text = re.sub(rf"(?i){_CURRENCY}|{_SCALE}|(?<=\d),(?=\d)", "", derivation).translate(str.maketrans("[]–", "()-"))
    signed = re.sub(r"\(\s*([\d.]+\s*%?)\s*\)", r"(-\1)", text)
    return [*dict.fromkeys([signed.replace("%", ""), text.replace("%", ""), text]), signed]


def _is_ratio(expression: Expression) -> bool:
    """A quotient that is no mean, or its difference from 1 or from another."""
    match expression:
        case Node("/", (top, bottom)):
            is_sum = isinstance(top, Node) and top.operation == "+"
            return not (is_sum and _value(bottom) == len(list(literals(top))))
        case Node("-", parts):
            return any(map(_is_ratio, parts)) and all(_is_ratio(each) or _value(each) == 1 for each in parts)
    return False


_STEP = re.compile(r"(\w+)\((.+?), ([^,()]+)\)(?=, \w+\(|$)")
_FINQA_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "exp": "**"}
_FINQA_DECIMALS = 5  # Of `exe_ans`.
_DETOKENISING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # The echoes in `32% ( 32 % )` and `-23 ( 23 )`.
        (r"(?<![\d.])([\d.][\d.,/%-]*)% \( [-+>]?\1 % \)|% \( +% \)", r"\1%"),
        (r"-([\d.,]+) \( \1 \)", r"-\1"),
        # Curly quotes were saved as their code points, which would be read as numbers.
        (r"(?<=[a-z.)]) 2019s\b", "'s"),
        (r"\b201c", "“"),
        (r" ?\b201d", "”"),
        (r"\$ (?=[-\d.(])", "$"),
        (r"\( ", "("),
        (r" ([,;:?!)%]|\.(?!\d))", r"\1"),
    )
]


class _Operand(NamedTuple):
    expression: Expression
    is_percent: bool = False  # Then FinQA's value is a hundredth of the expression's.

    def fraction(self) -> Expression:
        return node("/", self.expression, 100) if self.is_percent else self.expression


def finqa(path: Path | None, seed: int) -> BuiltDataset:
    read = partial(_each_record, "FinQA", _finqa)
    return _build("finqa", path, read, ("train.json", "train_rebuilt.json"), ("dev.json", "dev_rebuilt.json"))


def _finqa(record: _Record, is_training: bool) -> Rows:
    qa = record["qa"]
    _check_answered(qa, "exe_ans")
    lines = (detokenised(line) for line in [*record["pre_text"], *record["post_text"]] if re.search(r"\w", line))
    caption = " ".join(line[0].upper() + line[1:] for line in lines)
    context = Table([[*map(detokenised, row)] for row in record["table"]], caption).text()
    question = detokenised(qa["question"])
    if qa["exe_ans"] in ("yes", "no"):
        return [_row(question, context, qa["exe_ans"], "", "comparison")]
    return [_row(question, context, *_finqa_answer(qa, record["table"]), "arithmetic")]


def detokenised(text: str) -> str:
    for pattern, replacement in _DETOKENISING:
        text = pattern.sub(replacement, text)
    return text.strip()


def _finqa_answer(qa: _Record, table: list[list[str]]) -> tuple[str, str]:
    """The answer and its expression."""
    value, written = Fraction(qa["exe_ans"]), str(qa.get("answer") or "")
    result = _executed(qa["program"], table)
    exact = _value(result.fraction()) if result else None
    if exact is not None and is_right(exact, value, _FINQA_DECIMALS):
        value = exact  # Rounding twice would now and then change the last digit.
    else:
        result = None
    stated = _amount(written)
    # Written answers are rounded freely and may lack their sign, so only the order of magnitude is compared.
    is_hundredth = stated is not None and (abs(value) * 10 < abs(stated) or (not stated and abs(value) * 100 < 1))
    if result and result.is_percent and (is_hundredth or stated is None or "%" in written):
        return format(rounded(value * 100), "f"), render(result.expression)
    if is_hundredth and "%" in written:
        return format(rounded(value * 100), "f"), render(node("*", result.fraction(), 100)) if result else ""
    return format(rounded(value), "f"), render(result.fraction()) if result else ""


def _executed(program: str, table: list[list[str]]) -> _Operand | None:
    """The last step, with those that it refers to written out. None if it cannot be read."""
    steps: list[_Operand] = []
    try:
        for name, *arguments in _STEP.findall(program):
            if name.startswith("table_"):
                cells = {row[0]: row[1:] for row in table}[arguments[0]]
                steps.append(_over_row(name, [_operand(cell.partition("(")[0]) for cell in cells]))
            else:
                left, right = (steps[int(each[1:])] if each[0] == "#" else _operand(each) for each in arguments)
                steps.append(_step(_FINQA_OPERATORS[name], left, right))
        return steps[-1]
    except (LookupError, ValueError, TypeError):
        return None


def _operand(text: str) -> _Operand:
    digits = re.sub(r"const_|[$,%\s]", "", text.replace("const_m", "-"))
    return _Operand(Literal(Fraction(digits)), "%" in text)


def _step(operator: str, left: _Operand, right: _Operand) -> _Operand:
    count = Literal(Fraction(len(list(literals(left.expression)))))
    is_mean = operator == "/" and isinstance(left.expression, Node) and right == _Operand(count)
    if left.is_percent and (is_mean or (operator in ("+", "-") and right.is_percent)):
        return _Operand(node(operator, left.expression, right.expression), is_percent=True)
    return _Operand(node(operator, left.fraction(), right.fraction()))


def _over_row(name: str, cells: list[_Operand]) -> _Operand:
    is_percent = all(cell.is_percent for cell in cells)
    terms = [cell.expression if is_percent else cell.fraction() for cell in cells]
    whole = chain({"table_sum": "+", "table_average": "+", "table_max": "max", "table_min": "min"}[name], terms)
    return _Operand(node("/", whole, len(terms)) if name == "table_average" else whole, is_percent)


_REFERENCE = r"\b[A-Z]\d+\b"
_MOST_PERMUTED = 8  # Linked cells. Among more, some quotient might give the answer by chance.


def hitab(path: Path | None, seed: int) -> BuiltDataset:
    train = ("train_samples.jsonl", "train_processed_shards.jsonl")
    return _build("hitab", path, _read_hitab, train, ("dev_samples.jsonl",))


def hitab_tables(file: Path) -> Callable[[str], Table]:
    """Looks up the tables that a file of questions names."""
    text_of = _tables_beside(file, ("tables.zip", "tables/raw", "tables_raw.tar.xz", "raw"), "raw/*.json")

    @cache
    def table(name: str) -> Table:
        with expecting("HiTab", f"The table {name}"):
            return _hitab_table(parse_json(text_of(f"raw/{name}.json"), f"The table {name}"))

    return table


def _read_hitab(file: Path, is_training: bool) -> Rows:
    table = hitab_tables(file)

    def convert(record: _Record, is_training: bool) -> Rows:
        answers = [each.strip() if isinstance(each, str) else plain_number(each) for each in record["answer"]]
        if is_training and (len(answers) != 1 or not answers[0]):
            return []
        grid = table(record["table_id"] if "table_id" in record else record["context"])
        expression = ""
        if len(answers) == 1 and re.fullmatch(r"-?\d+(\.\d+)?", answers[0]):
            expression = _giving(answers[0], [*_parsed(_formulas(record, grid)), *_from_links(record)])
        kind = "+".join(sorted(record["aggregation"])).replace("none", "lookup")
        return [_row(record["question"], grid.text(), "; ".join(answers), expression, kind)]

    return _each_record("HiTab", convert, file, is_training)


def _hitab_table(table: _Record) -> Table:
    """Every cell stays in its place, apart from those in the corner, so that the links to cells hold."""
    rows = [[str(cell) for cell in row] for row in table["texts"]]
    # The stated number may take in a section's title or the first values.
    stated = range(1, min(int(table["top_header_rows_num"]), len(rows)))
    top = next((at for at in stated if rows[at][0] and not _are_headings(rows[at][1:])), stated.stop)
    for region in table["merged_regions"]:
        first, last = int(region["first_row"]), int(region["last_row"])
        left, right = int(region["first_column"]), int(region["last_column"])
        if first < top:
            for column in range(left + 1, min(right + 1, len(rows[first]))):
                rows[first][column] = rows[first][column] or rows[first][left]
        elif left < table["left_header_columns_num"]:
            for row in rows[first + 1 : last + 1]:
                row[left] = row[left] or rows[first][left]
    # Below the first row, only a blank label marks a row as headings.
    rows[0][0] = " ".join(dict.fromkeys(row[0] for row in rows[:top] if row[0]))
    for row in rows[1:top]:
        row[0] = ""
    return Table(rows, table["title"])


def _are_headings(cells: Sequence[str]) -> bool:
    return any(cells) and not any(map(is_bare_amount, cells))


def _position(text: str) -> tuple[int, int]:
    row, column = text.strip("()").split(",")
    return int(row), int(column)


def _formulas(record: _Record, table: Table) -> Iterator[str]:
    """The spreadsheet formulas, with numbers in place of their references. The processed training files have none."""

    def numbers(found: re.Match[str]) -> str:
        first, last = (_position(record["reference_cells_map"][each]) for each in (found[1], found[2] or found[1]))
        cells = product(range(first[0], last[0] + 1), range(first[1], last[1] + 1))
        amounts = (_amount(table.rows[row][column]) for row, column in cells)
        return ", ".join(f"({each:f})" for each in amounts if each is not None)

    for formula in record.get("answer_formulas", []):
        with suppress(LookupError):
            text = re.sub(rf"({_REFERENCE})(?::({_REFERENCE}))?", numbers, formula.strip().removeprefix("=")).lower()
            text = re.sub(r"sum(\((?:\([^()]*\)|[^()])*\))", lambda found: found[1].replace(",", " +"), text)
            yield text.replace("average", "mean")


def _from_links(record: _Record) -> Iterator[Expression]:
    """What the aggregation may have done with the linked cells, whose order is not recorded."""
    linked = record["linked_cells"]["quantity_link"].get("[ANSWER]", {})
    amounts = (_amount(str(linked[at])) for at in sorted(linked, key=_position))
    cells: list[Expression] = [Literal(Fraction(each)) for each in amounts if each is not None]
    kinds = set(record["aggregation"])
    if not cells:
        return
    if len(cells) == 1 and kinds <= {"none", "opposite"}:
        yield node("negate", cells[0]) if "opposite" in kinds else cells[0]
    if len(cells) > 1:
        yield from (chain(name, cells) for name in ("max", "min") if name in kinds)
        if "sum" in kinds:
            yield chain("+", cells)
        if "average" in kinds:
            yield node("/", chain("+", cells), len(cells))
    ratios: list[Expression] = []
    if len(cells) == 2:
        for one, other in permutations(cells):
            change = node("-", one, other)
            if "diff" in kinds:
                yield change
            ratios += [node("/", one, other), node("/", change, other), node("/", change, one)]
    if "sum" in kinds and 1 < len(cells) <= _MOST_PERMUTED:
        for at, one in enumerate(cells):
            rest = chain("+", cells[:at] + cells[at + 1 :])
            ratios += [node("/", rest, one), node("/", one, rest), node("/", one, chain("+", cells))]
            if "diff" in kinds:
                yield from (node("-", one, rest), node("-", rest, one))
    if "div" in kinds:
        yield from (*ratios, *(node("*", each, 100) for each in ratios))


def wikitablequestions(path: Path | None, seed: int) -> BuiltDataset:
    return _build("wikitablequestions", path, _read_wtq, ("training.tsv",), ("pristine-unseen-tables.tsv",))


def _read_wtq(file: Path, is_training: bool) -> Iterator[_Record]:
    text_of = _tables_beside(file, ("csv", "tables.tar.xz"), "*.csv")

    @cache
    def context(name: str) -> str:
        text = text_of("/".join(PurePosixPath(name).parts[-2:]))
        try:
            return Table([*csv.reader(io.StringIO(text, newline=""), escapechar="\\", doublequote=False)]).text()
        except csv.Error as error:
            raise NumeracyError(f"Cannot read the table {name}: {error}. Download it again.") from error

    # Not by `read_table`, since a quote is an ordinary character in these files.
    with unpacked(file) as readable:
        header, *lines = [line.split("\t") for each in members(readable) for line in each.lines()] or [[]]
    for number, cells in enumerate(lines, start=2):
        if not any(cells):
            continue
        with expecting("WikiTableQuestions", f"{file}, line {number}"):
            record = dict(zip(header, cells, strict=True))
            question, table = _unescaped(record["utterance"]), record["context"]
            answers = [*map(_unescaped, record["targetValue"].split("|"))]
        if len(answers) > 1:
            if not is_training:
                yield _row(question, context(table), "; ".join(answers), "", "multi-span")
        elif re.fullmatch(rf"-?{_DIGITS}", answers[0]):
            yield _row(question, context(table), answers[0].replace(",", ""), "", "number")
        else:
            yield _row(question, context(table), answers[0], "", "span")


def _unescaped(text: str) -> str:
    return " ".join(re.sub(r"\\([np\\])", lambda found: {"n": " ", "p": "|", "\\": "\\"}[found[1]], text).split())
