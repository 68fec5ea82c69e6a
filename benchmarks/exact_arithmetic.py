"""Scores a chat model with and without exact arithmetic, and writes results/benchmarks/exact-arithmetic/MODEL.json.

    python benchmarks/exact_arithmetic.py FOLDER [--model NAME] [--rows 128] [--dtype bfloat16] [--sets NAME ...]

FOLDER holds the publishers' files, in `svamp` and `gsm8k`. It resumes after the last set that it finished.
"""

import argparse
import re
from decimal import Decimal
from pathlib import Path
from typing import Any

from transformers import AutoModelForCausalLM, AutoTokenizer

from numeracy import NumeracyError
from numeracy.data.catalog import build_dataset
from numeracy.data.sources import built_data, open_data
from numeracy.data.splits import subsample
from numeracy.evaluation.scoring import score_splits
from numeracy.io.examples import Example
from numeracy.io.records import hardware, library_versions, read_record, write_record
from numeracy.modeling.answerers import Answerer, answerer_for
from numeracy.modeling.expressions import decimals_of, evaluate, is_right, parse
from numeracy.models.loading import best_device

RESULTS = Path(__file__).resolve().parents[1] / "results/benchmarks/exact-arithmetic"
SETS = ("test_ood", "svamp", "magnitude", "gsm8k")
# Not the processor's own reader, so that the equations which it passes over count too.
_NUMBER = r"-?\$?\d(?:[\d,]*\d)?(?:\.\d+)?"
_OPERAND = rf"\(*{_NUMBER}%?\)*(?: (?!of |x )[a-z]+)?"
_EQUATION = re.compile(
    rf"(?<![\d.,])({_OPERAND}(?: ?(?:[-+*/×÷x]|of) ?{_OPERAND})+) ?= ?"
    rf"(?=({_NUMBER})(?![\d.,]*\d)(%?)(?! ?[-+*/×÷x] ?[$(\d]))"
)


def rows_of(name: str, folder: Path) -> list[Example]:
    if name in ("svamp", "gsm8k"):
        data, split = built_data(build_dataset(name, folder / name), None, {}), "test"
    else:
        data = open_data("contextual-bias-qa", config=None if name == "test_ood" else name)
        split = name if name == "test_ood" else "test"
    return data.examples(split, "en", locale_was_chosen=True)


def truths(reply: str) -> list[bool]:
    """For each equation, whether its result is right to the decimals that it shows."""
    found = []
    for left, result, percent in _EQUATION.findall(reply):
        shown = Decimal(re.sub("[$,]", "", result))
        try:
            value = evaluate(parse(re.sub(r"[a-z$]+", "", re.sub(r"\bof\b|x(?![a-z])", "*", left))))
        except (NumeracyError, ArithmeticError):
            continue
        found.append(any(is_right(value * scale, shown, decimals_of(shown)) for scale in {1, 100 if percent else 1}))
    return found


def scores(answerer: Answerer, rows: list[Example]) -> dict[str, Any]:
    saved: list[Any] = []
    summary = score_splits(answerer, {"test": rows}, save=saved.extend)["test"]
    equations = [truth for row in saved for truth in truths(row["prediction"])]
    kept = {key: value for key, value in summary.items() if not key.startswith("by_")}
    right = "".join(str(int(row["exact_match"])) for row in saved)  # For a paired comparison.
    kept["dtype"] = str(answerer.model.dtype).removeprefix("torch.")
    return kept | {"equations": len(equations), "true_equations": sum(equations), "right": right}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--rows", type=int, default=128)
    parser.add_argument("--dtype", default="bfloat16", help="float32 is quicker on a CPU without bfloat16 instructions")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    arguments = parser.parse_args()
    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=arguments.dtype).to(best_device())
    pair = model, AutoTokenizer.from_pretrained(arguments.model)
    arms = {name: answerer_for(*pair, exact_arithmetic=name != "answer") for name in ("answer", "working", "exact")}
    arms["working"].processors = []  # The same prompt, so that only the arithmetic differs.

    path = RESULTS / f"{Path(arguments.model).name}.json"
    sets = read_record(path)["sets"] if path.exists() else {}
    for name in arguments.sets:
        rows, done = subsample(rows_of(name, arguments.folder), arguments.rows, 0), sets.get(name, {})
        sets[name] = {arm: done.get(arm) or scores(answerer, rows) for arm, answerer in arms.items()}
        about = {"model": arguments.model, "versions": library_versions(), "hardware": hardware()}
        write_record(path, {"sets": sets, **about})
        print(name, {arm: round(each["exact_match"], 3) for arm, each in sets[name].items()}, flush=True)
