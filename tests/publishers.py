"""A few made-up rows of each public dataset that a recipe reads."""

import json

from support import QUESTIONS, write_csv

from numeracy.data.catalog import build_dataset
from numeracy.data.repository import write_repository


def _drop():
    def passage(n):
        question = {"question": f"How many points after the {n} of Ayr did Bude score?", "answer": {"number": "7"}}
        winner = {"question": "Who won?", "answer": {"spans": ["Ayr"]}}
        return {"passage": f"Ayr scored {n} points, and Bude 7.", "qa_pairs": [question, winner]}

    # With fewer passages, the dev set is not divided.
    splits = {"train": range(30, 42), "dev": range(50, 70)}
    return {f"{split}.json": json.dumps({n: passage(n) for n in sizes}) for split, sizes in splits.items()}


def _infotabs():
    files = {}
    for index, split in enumerate(("train", "dev", "test_alpha1", "test_alpha2", "test_alpha3")):
        lines = ["table_id\thypothesis\tlabel"]
        for n in range(100 * index + 30, 100 * index + (54 if split == "train" else 32)):
            files[f"T{n}.json"] = json.dumps({"title": ["Box"], "Cups": [f"{n}"], "Fee": ["$7.5"]})
            lines += [f"T{n}\tThe box has {n} cups.\tE", f"T{n}\tThe box has {n + 2} cups.\tC"]
        files[f"infotabs_{split}.tsv"] = "\n".join(lines)
    return files


def _scigen():
    def records(sizes):
        table = {"table_column_names": ["box", "mass"], "table_caption": "Table 1: Masses."}
        rows = {n: [["cups", f"{n}.5"], ["pens", "11.2"]] for n in sizes}
        texts = {n: f"The mass of cups is {n}.5 and {n - 11}.3 more than pens." for n in sizes}
        return json.dumps({n: table | {"table_content_values": rows[n], "text": texts[n]} for n in sizes})

    files = {"test/test-CL.json": records(range(70, 72)), "test/test-Other.json": records(range(80, 82))}
    for size in ("few-shot", "medium", "large"):
        files |= {f"{size}/train.json": records(range(30, 54)), f"{size}/dev.json": records(range(60, 62))}
    return files


def _wikibio():
    files = {}
    for split, sizes in {"train": range(30, 54), "valid": range(60, 62), "test": range(70, 72)}.items():
        files[f"{split}.box"] = "".join(f"goals_1:{n}\tborn_1:19{n}\tarticle_title_1:ann\n" for n in sizes)
        files[f"{split}.summary"] = "".join(f"ann -lrb- born 19{n} -rrb- scored {n} goals .\n" for n in sizes)
    return files


def _tatqa():
    def report(n):
        table = [["", "2019", "2018"], ["Ayr", f"{n}", "311"], ["Bude", "145", "127"], ["Total", f"{n + 145}", "438"]]
        question = {"question": "What is the change in Ayr?", "answer": n - 311, "derivation": f"{n} - 311"}
        return {
            "table": {"table": table},
            "paragraphs": [{"order": 1, "text": f"Ayr increased by {n - 311} in 2019."}],
            "questions": [question | {"scale": "", "answer_type": "arithmetic", "answer_from": "table"}],
        }

    # Enough that a table's hash puts some in every split.
    splits = {"train": range(500, 540), "dev": range(900, 902)}
    return {f"tatqa_dataset_{split}.json": json.dumps([*map(report, sizes)]) for split, sizes in splits.items()}


def _write(folder, files):
    for file, text in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text, encoding="utf-8")
    return folder


def write_downloads(folder):
    """The datasets that numeracy downloads, as their publishers lay them out. Returns each one's folder."""
    published = {"drop": _drop(), "infotabs": _infotabs(), "scigen": _scigen(), "wikibio": _wikibio()}
    return {name: _write(folder / name, files) for name, files in published.items()}


def write_built(folder):
    """The datasets that a user builds into the current folder."""
    tatqa = _write(folder / "reports/tatqa", _tatqa())
    for name, path in {"tatqa": tatqa, "report-numbers": tatqa.parent}.items():
        write_repository(build_dataset(name, path), folder / name)
    on_tables = [
        {
            "question": "How many more cups than pens are there?",
            "context": f"<R> <C> thing <C> count <R> <C> cups <C> {n} <R> <C> pens <C> 7",
            "answer": str(n - 7),
            "expression": f"{n} - 7",
        }
        for n in range(30, 54)
    ]
    built = dict.fromkeys(("mawps", "gsm8k"), QUESTIONS) | dict.fromkeys(("finqa", "hitab"), on_tables)
    for name, rows in built.items():
        (folder / name).mkdir()
        for split, part in {"train": rows[4:], "validation": rows[2:4], "test": rows[:2]}.items():
            write_csv(folder / name / f"{split}.csv", part)
