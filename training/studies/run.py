"""A study: a grid of recipes whose records become tables and plots."""

import hashlib
import logging
import multiprocessing
import os
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from pydantic import BaseModel, ConfigDict

from numeracy.evaluation.metrics import score_row, summarize
from numeracy.io.records import FORMAT_VERSION, PUBLISHED, Record, library_versions, read_record
from numeracy.io.tables import name_of
from numeracy.io.terminal import EscapingStream
from numeracy.io.writing import keep_saved, write_json
from numeracy.modeling.errors import NumeracyError, suggest
from numeracy.training.allocator import reuse_freed_memory
from numeracy.training.recipe import Recipe, describe, first_difference, first_stage, load_recipe
from numeracy.training.run_data import load_run_data

_logger = logging.getLogger(__name__)

SWITCHES = "Switches"
# These replace a variant's own in every stage, so that any study can be tried in a few steps and rows.
_LENGTHS = ("max_steps", "eval_steps", "validation_rows", "test_rows")


class Variant(BaseModel):
    model_config = ConfigDict(extra="forbid")

    recipe: str
    seeds: int = 1
    settings: dict[str, Any] = {}
    question_only: bool = False  # A bag-of-words baseline on the recipe's data, in place of its model.


class TableRow(NamedTuple):
    label: str
    variant: str
    paper_iid: float
    paper_ood: float


class Comparison(BaseModel):
    """A table of any metrics, with the paper's figures where it gives them."""

    model_config = ConfigDict(extra="forbid")

    columns: dict[str, tuple[str, str]]  # By title: a split, or `split/type`, and a metric.
    rows: list[tuple[str, str, list[float | None]]]  # A label, a variant, and the paper's figure for each column.
    note: str = ""

    @property
    def has_paper(self) -> bool:
        return any(figures for _, _, figures in self.rows)


class Study(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: int
    variants: dict[str, Variant]
    tables: dict[str, list[TableRow]] = {}  # Of MAE in and out of distribution.
    figure: dict[str, str] = {}
    switches: dict[str, str] = {}  # Variants by label, for a table of validation scores.
    comparisons: dict[str, Comparison] = {}
    curves: dict[str, str] = {}  # Variants by label, for a plot of their errors against steps.
    builds: dict[str, str] = {}  # The command for each dataset that has to be built first.

    @property
    def variants_by_table(self) -> dict[str, list[str]]:
        named = {title: [row.variant for row in rows] for title, rows in self.tables.items()}
        named |= {title: [variant for _, variant, _ in table.rows] for title, table in self.comparisons.items()}
        return named | ({SWITCHES: list(self.switches.values())} if self.switches else {})


class Run(NamedTuple):
    variant: str
    name: str
    recipe: str
    settings: dict[str, Any]
    question_only: bool


def load_study(name: str, budget: str = "cpu") -> Study:
    """A study whose grid differs with the budget has a second file, such as `NAME.paper.yaml`."""
    files = {path.stem: path for path in Path(str(resources.files(__package__))).glob("*.yaml")}
    if name not in (names := [stem for stem in files if "." not in stem]):
        raise NumeracyError(f"Unknown study {name!r}. {suggest(name, names)}")
    return Study(**yaml.safe_load(files.get(f"{name}.{budget}", files[name]).read_text(encoding="utf-8")))


def folder_name(study: str, budget: str, overrides: Mapping[str, Any]) -> str:
    """Runs with other settings get a folder of their own, so that a trial is never in the way of the real study."""
    name = study if budget == "cpu" else f"{study}-{budget}"
    return f"{name}-{hashlib.sha256(repr(sorted(overrides.items())).encode()).hexdigest()[:8]}" if overrides else name


def runs_of(study: Study, overrides: Mapping[str, Any], budget: str = "cpu") -> Iterator[Run]:
    lengths = {key: value for key, value in overrides.items() if key in _LENGTHS}
    of_stage = {key: value for key, value in overrides.items() if key.startswith("pretraining.")}
    for variant_name, variant in study.variants.items():
        if fixed := min(overrides.keys() & {"seed", *variant.settings} - lengths.keys(), default=None):
            raise NumeracyError(f"The study itself varies {fixed}. Leave out --set {fixed}.")
        settings = variant.settings | {key: value for key, value in overrides.items() if key not in of_stage}
        # Any setting of a first stage would give one to a variant that has none.
        if load_recipe(variant.recipe, budget, settings).pretraining is not None:
            settings |= {f"pretraining.{key}": value for key, value in lengths.items()} | of_stage
        for seed in range(variant.seeds):
            name = f"{variant_name}-seed{seed}"
            yield Run(variant_name, name, variant.recipe, settings | {"seed": seed}, variant.question_only)


def chosen_runs(study: Study, runs: Sequence[Run], only: Sequence[str], tables: Sequence[str]) -> list[Run]:
    """`only` holds patterns for the names of variants or runs, and `tables` parts of titles. Neither means all."""
    for pattern in only:
        if not any(_matches(run, [pattern]) for run in runs):
            raise NumeracyError(f"No variant matches {pattern!r}. {suggest(pattern, study.variants)}")
    patterns, by_table = list(only), study.variants_by_table
    for words in tables:
        if not (titles := [title for title in by_table if _names_table(words, title)]):
            raise NumeracyError(f"No table's title has {words!r}. The tables are: {'; '.join(by_table)}.")
        patterns += [variant for title in titles for variant in by_table[title]]
    return [run for run in runs if not patterns or _matches(run, patterns)]


def _matches(run: Run, patterns: Sequence[str]) -> bool:
    return any(fnmatch(name, pattern) for name in (run.variant, run.name) for pattern in patterns)


def _names_table(words: str, title: str) -> bool:
    """`3` is not in `Table 13`, and `Table 6` is in `Tables 3 and 6`."""
    wanted, found = (set(re.findall(r"\w+", text.casefold())) - {"table", "tables"} for text in (words, title))
    return bool(wanted) and wanted <= found


def published_records(runs: Sequence[Run], study: str, budget: str) -> dict[str, Record]:
    paths = {run.name: PUBLISHED / folder_name(study, budget, {}) / f"{run.name}.json" for run in runs}
    return {name: read_record(path) for name, path in paths.items() if path.exists()}


def finished_records(runs: Sequence[Run], folder: Path, budget: str) -> dict[str, Record]:
    """The records in `folder`, by run. One made with other settings would break the equal budget, so it is refused."""
    records = {}
    for run in runs:
        if (path := folder / f"{run.name}.json").exists():
            records[run.name] = read_record(path)
            wanted = describe(load_recipe(run.recipe, budget, run.settings))
            if difference := first_difference(records[run.name].get("recipe"), wanted):
                raise NumeracyError(f"{path} was made with {difference}. Move it, or pass another --out.")
    return records


def run_study(study: Study, runs: Sequence[Run], folder: Path, models: Path, budget: str, jobs: int) -> None:
    """Train those of the runs that have no record in `folder` yet."""
    finished = finished_records(runs, folder, budget)
    pending = [run for run in runs if run.name not in finished]
    _check_data(study, pending, budget)
    _logger.info("%d of %d runs are finished, and %d will be trained now.", len(finished), len(runs), len(pending))
    if jobs == 1:
        for run in pending:
            _train(run, folder, models, budget)
        return
    # Small models train faster side by side, on a share of the cores each, than in turn on all of them.
    threads = max(1, (os.cpu_count() or 1) // jobs)
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(jobs, context, _prepare_worker, (threads,), max_tasks_per_child=1) as pool:
        try:
            for future in [pool.submit(_train, run, folder, models, budget) for run in pending]:
                _logger.info("Finished %s.", future.result())
        finally:
            pool.shutdown(cancel_futures=True)


def _check_data(study: Study, runs: Sequence[Run], budget: str) -> None:
    """Before the first run, since the last may be hours away."""
    recipes = [load_recipe(run.recipe, budget, run.settings) for run in runs]
    recipes += [stage[1] for recipe in recipes if (stage := first_stage(recipe, budget))]
    needed = {name_of(recipe.data) for recipe in recipes}
    if commands := [command for name, command in study.builds.items() if name in needed and not Path(name).exists()]:
        raise NumeracyError(
            f"The study's data is not in this folder. Build it with `{'` and `'.join(commands)}`. "
            "docs/reference/datasets.md says which of the publishers' files --path needs."
        )


def _prepare_worker(threads: int) -> None:
    import torch

    sys.stderr = EscapingStream(sys.stderr, has_bars=True)
    torch.set_num_threads(threads)
    reuse_freed_memory()


def _train(run: Run, folder: Path, models: Path, budget: str) -> str:
    from numeracy.training.run import train  # Tables of a finished study need no torch.

    _logger.info("Training %s.", run.name)
    path = folder / f"{run.name}.json"
    if run.question_only:
        record = question_only_record(load_recipe(run.recipe, budget, run.settings))
    else:
        record = train(run.recipe, out=models / run.name, budget=budget, **run.settings)
    if path.exists():  # It did not when the study began.
        keep_saved(path)
    write_json(path, record)
    return run.name


def question_only_record(recipe: Recipe) -> Record:
    """Its scores on the recipe's test rows. The answers must be a few labels."""
    # These take seconds to import.
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    data = load_run_data(recipe, "en")
    classifier = make_pipeline(CountVectorizer(ngram_range=(1, 2), binary=True), LogisticRegression(max_iter=1000))
    classifier.fit([example.question for example in data.train], [example.answer for example in data.train])
    metrics = {}
    for split, examples in data.scored.items():
        labels = classifier.predict([example.question for example in examples])
        metrics[split] = summarize(examples, [score_row(*pair, "en") for pair in zip(examples, labels, strict=True)])
    return {
        "format_version": FORMAT_VERSION,
        "model": "logistic regression on the question's words and word pairs",
        "recipe": describe(recipe),
        "data": data.describe(),
        "metrics": metrics,
        "versions": library_versions(),
    }
