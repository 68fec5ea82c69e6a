"""Fills the card templates from a run's record or a dataset's build."""

import re
from typing import Any

from huggingface_hub import DatasetCardData, ModelCardData
from jinja2 import Environment, PackageLoader, StrictUndefined

from numeracy.files.records import Record
from numeracy.model_cards.score_tables import score_rows

_DATASET_METADATA: dict[str, dict[str, Any]] = {
    "contextual-bias-qa": {"pretty_name": "Contextual-bias QA (reconstruction)", "license": "apache-2.0"},
    "genbert-numeric": {"pretty_name": "GenBERT-style numeric data", "license": "apache-2.0"},
    "genbert-textual": {"pretty_name": "GenBERT-style textual data", "license": "apache-2.0"},
    "word-problems": {"pretty_name": "Generated word problems", "license": "apache-2.0"},
    "mawps": {"pretty_name": "MAWPS", "license": "mit"},
    "svamp": {"pretty_name": "SVAMP", "license": "mit"},
    "gsm8k": {"pretty_name": "GSM8K, test set", "license": "mit"},
    "tatqa": {"pretty_name": "TAT-QA, arithmetic questions of the dev set", "license": "cc-by-4.0"},
    "drop": {"pretty_name": "DROP", "license": "cc-by-sa-4.0"},
    "infotabs": {"pretty_name": "InfoTabs", "license": "apache-2.0", "task_categories": ["text-classification"]},
    "scigen": {"pretty_name": "SciGen", "license": "cc-by-nc-sa-4.0", "task_categories": ["table-to-text"]},
    "wikibio": {"pretty_name": "WikiBio", "license": "cc-by-sa-3.0", "task_categories": ["table-to-text"]},
    "released-pairs": {"pretty_name": "Source and target pairs", "task_categories": ["text-generation"]},
    "inferable-numbers": {"pretty_name": "Inferable Number Prediction", "task_categories": ["fill-mask"]},
}


def _as_text(value: object) -> str:
    """Users' names for files and splits must not become Markdown or HTML."""
    return re.sub(r"[\\`*\[\]<>|&]", r"\\\g<0>", " ".join(str(value).split()))


def markdown_table(rows: list[list[str]]) -> str:
    lines = [" | ".join(map(_as_text, row)) for row in rows]
    lines.insert(1, " | ".join(["---"] * len(rows[0])))
    return "\n".join(f"| {line} |" for line in lines)


def _render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("numeracy.model_cards"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    environment.filters |= {"text": _as_text, "table": markdown_table}
    return environment.get_template(template).render(**values)


def dataset_card(
    name: str, configs: list[dict[str, Any]], row_counts: dict[str, dict[str, int]], details: dict[str, Any]
) -> str:
    # What is mined from a dataset keeps that dataset's licence.
    inherited = _DATASET_METADATA.get(details.get("source", ""), {})
    described: dict[str, Any] = {"task_categories": ["question-answering"]} | inherited | _DATASET_METADATA[name]
    metadata = DatasetCardData(language="en", tags=["numeracy"], configs=configs, **described)
    sizes = [[config, split, f"{rows:,}"] for config, splits in row_counts.items() for split, rows in splits.items()]
    return _render(f"{name}.md", metadata=metadata.to_yaml(), sizes=[["Config", "Split", "Rows"], *sizes], **details)


def model_card(record: Record, name: str) -> str:
    metadata = ModelCardData(
        library_name="transformers",
        base_model=record["recipe"]["model"] if record["model"]["base_is_on_hub"] else None,
        tags=["numeracy", "custom_code"],
    )
    scores = score_rows(record["metrics"], record["metrics_before"], intervals=True)
    return _render("model.md", metadata=metadata.to_yaml(), name=name, scores=scores, **{"pretraining": None} | record)
