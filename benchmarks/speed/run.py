"""Measures each speed as a ratio to its baseline, and writes results/benchmarks/speed/NAME.json.

    python benchmarks/speed/run.py [NAME ...]

Run it on an idle Linux machine. docs/studies/speed.md gives the method.
"""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

from numeracy.io.records import hardware, library_versions, write_record

RECORDS = Path(__file__).resolve().parents[2] / "results/benchmarks/speed"
MODULES = {
    **dict.fromkeys(("parser", "parser_scaling"), "inference"),
    **dict.fromkeys(("tokenizer", "digit_places", "calculation", "genbert_cache", "ask", "ask_tables"), "inference"),
    "exact_arithmetic": "inference",
    **dict.fromkeys(("checker", "checker_scaling"), "checking"),
    "service": "service",
    **dict.fromkeys(("recipes", "contrastive"), "trainers"),
    **dict.fromkeys(("startup", "scaling"), "commands"),
}


def measure(name: str) -> None:
    lines = []
    for line in getattr(import_module(MODULES[name]), name)():
        print(f"{name}, {line['case']}: {line['ratio']:.2f}", flush=True)
        lines.append(line)
    write_record(RECORDS / f"{name}.json", {"lines": lines, "versions": library_versions(), "hardware": hardware()})


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(MODULES):
        sys.exit(f"There is no benchmark {unknown.pop()!r}. Choose from: {', '.join(MODULES)}.")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # Timing a GPU would need synchronising.
    # A process for each, so that none inherits another's caches or allocator.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        list(pool.map(measure, sys.argv[1:] or MODULES))
