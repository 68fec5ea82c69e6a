"""Runs the snippets of pages, as a reader would: each page in order, in an empty folder, with the installed package.

    python snippets.py [--all] PAGE...

Without --all, a page ends at its first snippet that trains or downloads. With it, long commands are cut to a few steps.
"""

import csv
import os
import re
import shlex
import subprocess
import sys
import tempfile
import traceback
from contextlib import chdir
from pathlib import Path

from support import PAIRS, QUESTIONS, REPORT_QUESTIONS, save_tiny_checkpoint, write_csv

import numeracy

BLOCK = re.compile(r"^```(bash|console|python|yaml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SLOW = re.compile(
    r"\btrain\b|reproduce|publish|retrofit|Trainer|my-model|make |--path|google/|HuggingFaceTB/"
    r"|numeracy-t5|numeracy evaluate"
)
NOT_RUN = {
    "pip install": "wheel_check.py installs",
    "make test": "it is the tests",
    "--push": "test_publish.py has a server for it",
    "numeracy demo": "test_demo.py starts and stops it",
    "FIRST_HOST": "it needs several machines",
}
FEW_STEPS = {"max_steps": 2, "eval_steps": 2, "train_rows": 16, "validation_rows": 4, "test_rows": 4}
FEW_ROWS = {"data_rows": 200, "mix.mawps": 8}
ONE_VARIANT = {
    "contextual-bias": ("train_rows", ["--only=genbert-subword"]),
    "convergence": ("^$", ["--only=genbert-subword"]),
    "arithmetic-pretraining": ("^$", ["--only=infotabs-whole-plain-seed0", "--set=model=stock"]),
    "calculation-pretraining": ("train_rows", ["--only=short-100-seed0", "--set=model=stock"]),
    "causal": ("^$", ["--only=plain-sft"]),
}
PUBLISHERS_FILES = {"released-pairs": "inp/inp_scigen.tar.gz", "report-numbers": ""}


def write_readers_files(page):
    rows = [row | {"expression": " + ".join(re.findall(r"\d+", row["context"]))} for row in QUESTIONS]
    for name in ("my.csv", "other.csv", "questions.csv"):
        write_csv(Path(name), rows)
    write_csv(Path("pairs.csv"), PAIRS)
    write_csv(Path("reports.csv"), REPORT_QUESTIONS)
    write_csv(Path("new.csv"), [{"source": row["source"]} for row in PAIRS[:2]])
    for name in ("table.csv", "sales.csv"):
        Path(name).write_text("Region,Sales\nNorth,80\nSouth,45\n")
    Path("summary.txt").write_text("North sold 35 more than South.")
    Path("noun_obj_quantization.csv").write_text(
        "obj\thead\tdim\tmean\tperc_5\tperc_25\tmedian\tperc_75\tperc_95\tstd\n"
        "bicycle\tbicycle\tCURRENCY\t400\t50\t200\t400\t900\t2000\t100\n"
    )
    text = page.read_text(encoding="utf-8")
    if sys.argv[1] != "--all":
        return
    stock = save_tiny_checkpoint("t5", Path("stock"))
    if "my-model" in text and "--out my-model" not in text:
        numeracy.train("finetune", out="my-model", model=str(stock), data="my.csv", max_steps=1, max_target_tokens=4)
        for name in ("baseline", "ours"):
            numeracy.evaluate("calculator", "my.csv", predictions=f"{name}.jsonl")


def label_statements():
    with Path("sheets/statements.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row | {"label": "entailed"} for row in csv.DictReader(file)]
    write_csv(Path("sheets/statements.csv"), rows)


def shortened(words):
    """The command with the real datasets' paths, and with flags that end it soon."""
    command, subject = [*words[words.index("numeracy") + 1 :], ""][:2]
    if "--path" in words and not Path(words[words.index("--path") + 1]).exists():
        name = words[words.index("--source") + 1] if "--source" in words else subject
        words += ["--path", os.path.join(os.environ["NUMERACY_TEST_DATA"], PUBLISHERS_FILES.get(name, name))]  # noqa: PTH118
    if command in ("train", "reproduce"):
        stages = ["", "pretraining."] if subject in ("pretrain-finetune", "causal-grpo", "numeracy-t5") else [""]
        settings = FEW_STEPS | (FEW_ROWS if subject in ("calculator-base", "numeracy-t5") else {})
        words += [f"--set={stage}{key}={value}" for stage in stages for key, value in settings.items()]
    if command == "reproduce":  # A study refuses settings that its variants vary.
        varied, extra = ONE_VARIANT[subject]
        words = [word for word in words if not re.search(varied, word)] + extra
    words += ["--limit=8"] * (command in ("evaluate", "audit")) + ["--rows=100"] * ("--rows" in words)
    return without_repeats(words)


def without_repeats(words):
    """With only the last value of each flag and setting that `shortened` adds, since commands refuse a second one."""
    kept, remaining = {}, iter(words)
    for index, word in enumerate(remaining):
        word += f"={next(remaining)}" if word in ("--set", "--limit", "--rows", "--path") else ""
        name = re.match("--set=[^=]+|--(limit|rows|path)=", word)
        kept[name[0] if name else index] = word
    return list(kept.values())


def run_line(line):
    """Its standard output."""
    words = shlex.split(line, comments=True)
    print("$", shlex.join(words), flush=True)
    if reason := next((reason for text, reason in NOT_RUN.items() if text in " ".join(words)), None):
        return print(f"  Not run: {reason}.")
    if words[0] == "cd":
        return os.chdir(words[1])
    if words[0] == "make":
        recipe = (Path(__file__).parents[1] / "Makefile").read_text().partition(f"\n{words[1]}:")[2].split("\n\n")[0]
        return [run_line(each.replace("$(BIN)/", "")) for each in recipe.splitlines()[1:]]
    if words[1:3] == ["human-eval", "score"]:
        label_statements()
    program = [sys.executable, "-m", "torch.distributed.run", "--local-addr=127.0.0.1"]
    program = program if words[0] == "torchrun" else [Path(sys.executable).with_name(words[0])]
    done = subprocess.run([*program, *shortened(words)[1:]], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_page(page):
    write_readers_files(page)
    names, is_cut = {}, False
    for language, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if sys.argv[1] != "--all" and (SLOW.search(text) or language == "yaml"):
            is_cut = True
        if is_cut and language != "console":  # That shows its output, and needs nothing before it.
            continue
        if language == "python":
            print(">>>", text.strip().splitlines()[-1], flush=True)
            exec(text, names)
        elif language == "console":
            command, shown = text.removeprefix("$ ").split("\n", 1)
            assert run_line(command) == shown
        elif language == "yaml":
            Path("own.yaml").write_text(text)
            write_csv(Path("my.csv"), [{key.replace("context", "text"): row[key] for key in row} for row in QUESTIONS])
            run_line("numeracy train own.yaml --out own")
        else:
            for line in text.replace("\\\n", "").splitlines():
                run_line(line)


if __name__ == "__main__":
    failed = []
    for page in [Path(name).resolve() for name in sys.argv[1:] if name != "--all"]:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            print(f"# {page}", flush=True)
            try:
                run_page(page)
            except Exception:  # noqa: BLE001  The other pages are still worth their run.
                traceback.print_exc()
                failed.append(f"{page.parent.name}/{page.name}")
    sys.exit(f"Snippets failed in {', '.join(failed)}." if failed else 0)
