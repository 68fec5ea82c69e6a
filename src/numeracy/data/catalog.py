"""The built-in datasets: the one table of facts about them, and their builders. Those are imported on use."""

import re
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from numeracy.dataset_scripts.built import BuiltDataset
from numeracy.modeling.errors import NumeracyError, suggest

MINED = "inferable-numbers"
_GENERATED_ROWS = 100_000
_QA, _OURS = "question-answering", "apache-2.0"


class DatasetFacts(NamedTuple):
    title: str
    task: str
    builder: str  # In dataset_scripts. It takes the publisher's files, if the user has them, and a seed.
    licence: str | None = None  # As the Hub names it. None where it is that of the data that it was made from.
    credit: str | None = None
    hub_id: str | None = None
    is_generated: bool = False  # Its builder takes a number of training rows in place of files.


def _generated(title: str, builder: str) -> DatasetFacts:
    return DatasetFacts(title, _QA, builder, _OURS, is_generated=True)


DATASETS = {
    "contextual-bias-qa": DatasetFacts(
        "Contextual-bias QA (reconstruction)", _QA, "contextual_bias.builder.build", _OURS
    ),
    "paraphrased-qa": _generated("Contextual-bias QA, paraphrased", "contextual_bias.paraphrased.build"),
    "genbert-numeric": _generated("GenBERT-style numeric data", "genbert_numeric.build"),
    "genbert-textual": _generated("GenBERT-style textual data", "genbert_textual.build"),
    "word-problems": _generated("Generated word problems", "word_problems.builder.build"),
    "table-questions": _generated("Generated table questions", "table_questions.builder.build"),
    "mawps": DatasetFacts(
        "MAWPS",
        _QA,
        "public_problems.mawps",
        "mit",
        "Koncel-Kedziorski, Roy, Amini, Kushman and Hajishirzi (2016), as prepared by Patel et al. (2021)",
    ),
    "svamp": DatasetFacts("SVAMP", _QA, "public_problems.svamp", "mit", "Patel, Bhattamishra and Goyal (2021)"),
    "gsm8k": DatasetFacts("GSM8K", _QA, "public_problems.gsm8k", "mit", "Cobbe et al. (2021)", "openai/gsm8k"),
    "tatqa": DatasetFacts("TAT-QA", _QA, "public_tables.tatqa", "cc-by-4.0", "Zhu et al. (2021)"),
    "finqa": DatasetFacts("FinQA", _QA, "public_tables.finqa", "mit", "Chen et al. (2021)"),
    "hitab": DatasetFacts("HiTab", _QA, "public_tables.hitab", "c-uda", "Cheng et al. (2022)"),
    "wikitablequestions": DatasetFacts(
        "WikiTableQuestions", _QA, "public_tables.wikitablequestions", "cc-by-sa-4.0", "Pasupat and Liang (2015)"
    ),
    "drop": DatasetFacts(
        "DROP",
        _QA,
        "drop.build",
        "cc-by-sa-4.0",
        "Dua, Wang, Dasigi, Stanovsky, Singh and Gardner (2019)",
        "ucinlp/drop",
    ),
    "infotabs": DatasetFacts(
        "InfoTabs", "text-classification", "infotabs.build", "apache-2.0", "Gupta, Mehta, Nokhiz and Srikumar (2020)"
    ),
    "scigen": DatasetFacts(
        "SciGen", "table-to-text", "scigen.build", "cc-by-nc-sa-4.0", "Moosavi, Rücklé, Roth and Gurevych (2021)"
    ),
    "wikibio": DatasetFacts(
        "WikiBio", "table-to-text", "wikibio.build", "cc-by-sa-3.0", "Lebret, Grangier and Auli (2016)"
    ),
    "released-pairs": DatasetFacts("Source and target pairs", "text-generation", "released_pairs.build"),
    # Of four datasets, two of which bind a copy to their own terms.
    "report-numbers": DatasetFacts("Masked numbers of public reports", "fill-mask", "report_numbers.build", "other"),
    MINED: DatasetFacts("Inferable Number Prediction", "fill-mask", ""),  # Made of another, by `mined_dataset`.
}
BUILT_IN_NAMES = [name for name, facts in DATASETS.items() if facts.builder]


def build_dataset(name: str, path: Path | None = None, seed: int = 0, rows: int | None = None) -> BuiltDataset:
    if name not in BUILT_IN_NAMES:
        raise NumeracyError(f"Unknown dataset {name!r}. {suggest(name, DATASETS)}")
    facts = DATASETS[name]
    if rows is not None and not facts.is_generated:
        generated = " or ".join(name for name, each in DATASETS.items() if each.is_generated)
        raise NumeracyError(f"{name} has a fixed size. Choose a number of rows only for {generated}.")
    if path is not None and facts.is_generated:
        raise NumeracyError(f"{name} is generated, and reads no files. Leave out --path.")
    module, _, function = facts.builder.rpartition(".")
    builder = getattr(import_module(f"numeracy.dataset_scripts.{module}"), function)
    dataset: BuiltDataset = builder((rows or _GENERATED_ROWS) if facts.is_generated else path, seed)
    if path is not None and facts.licence is None:
        dataset.details["license"] = licence_by_path(path)
    return dataset


def licence_by_path(path: Path) -> str | None:
    """A publisher's archive, and the pairs that Petrak et al. released, say only by their path whose they are."""
    words = re.split("[^a-z]+", "/".join(path.resolve().parts[-3:]).casefold())
    return next((DATASETS[name].licence for name in ("scigen", "wikibio", "drop", "infotabs") if name in words), None)
