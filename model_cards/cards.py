"""Fills the card templates from a run's record or a dataset's build."""

import re
from collections.abc import Mapping
from typing import Any, Protocol

from huggingface_hub import DatasetCard, DatasetCardData, EvalResult, ModelCard, ModelCardData
from jinja2 import Environment, PackageLoader, StrictUndefined

from numeracy.io.records import Record
from numeracy.model_cards import licences
from numeracy.model_cards.licence_ids import UNKNOWN
from numeracy.model_cards.score_tables import (
    CALCULATOR_METRICS,
    CALCULATOR_TESTS,
    METRIC_TITLES,
    calculator_rows,
    score_rows,
)
from numeracy.model_cards.weaknesses import weaknesses
from numeracy.models.bundled import bundled_names

ORGANISATION = "numeracy"
# Stands in a card's snippet until the model is published.
OWN_FOLDER = '"."  # This folder, or its id on the Hub.'

_TAGS = ["numeracy", "custom_code"]
# An underscore inside a word is no emphasis. Dollar signs begin a formula.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")


class Facts(Protocol):
    """What is known of a built-in dataset."""

    @property
    def title(self) -> str: ...
    @property
    def task(self) -> str: ...
    @property
    def credit(self) -> str | None: ...
    @property
    def hub_id(self) -> str | None: ...


def as_text(value: object) -> str:
    """Users' names for files and splits must not become Markdown or HTML."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))


def markdown_table(rows: list[list[str]]) -> str:
    lines = [" | ".join(map(as_text, row)) for row in rows]
    lines.insert(1, " | ".join(["---"] * len(rows[0])))
    return "\n".join(f"| {line} |" for line in lines)


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("numeracy.model_cards"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    environment.filters |= {"text": as_text, "table": markdown_table}
    return environment.get_template(template).render(**values)


def dataset_card(
    name: str,
    facts: Facts | None,
    licence: str,
    configs: list[dict[str, Any]],
    row_counts: dict[str, dict[str, int]],
    details: dict[str, Any],
) -> str:
    """A user's own dataset has no `facts`."""
    metadata = DatasetCardData(
        language="en" if facts else None,
        license=licence,
        task_categories=[facts.task] if facts else None,
        pretty_name=facts.title if facts else None,
        tags=["numeracy"],
        configs=configs,
    )
    sizes = [[config, split, f"{rows:,}"] for config, splits in row_counts.items() for split, rows in splits.items()]
    text = render(f"{name}.md", metadata=metadata.to_yaml(), sizes=[["Config", "Split", "Rows"], *sizes], **details)
    return str(DatasetCard(text))


def model_card(
    record: Record,
    name: str,
    datasets: Mapping[str, Facts],
    *,
    organisation: str = ORGANISATION,
    tests: Record | None = None,
) -> str:
    """`tests` is a bundled model's benchmark, which then stands in for the run's own scores."""
    base, data = (record.get("pretraining") or record)["recipe"]["model"], licences.training_data(record)
    bundled = f"{organisation}/{base}" if base in bundled_names() else None
    metadata = ModelCardData(
        library_name="transformers",
        base_model=base if record["model"]["base_is_on_hub"] else bundled,
        datasets=[hub_id for source in data if (hub_id := _hub_id(source, organisation))] or None,
        pipeline_tag="question-answering" if record["data"]["has_questions"] else "text-generation",
        tags=_TAGS,
        model_name=name,
        eval_results=_eval_results(record, datasets, organisation, tests) or None,
    )
    for key, value in ({"license": licences.model_licence(record)} | licences.base_details(record)).items():
        metadata[key] = value
    if tests:
        scores = calculator_rows(tests["metrics"])
    else:
        scores = score_rows(record["metrics"], record["metrics_before"], intervals=True)
    values = {"pretraining": None} | record | {"name": name, "scores": scores, "is_benchmarked": bool(tests)}
    values |= {
        "metadata": metadata.to_yaml(),
        "location": OWN_FOLDER,
        "base": base,
        "weaknesses": weaknesses(
            (tests or record)["metrics"],
            None if tests else record["metrics_before"],
            is_benchmark=bool(tests),
            mixed_in=[source.name for source in data],
        ),
        "table_stage": record.get("table_stage"),
        "credits": {name: facts.credit for name, facts in datasets.items() if facts.credit},
        "licences": [["Trained on", "Licence"], *([source.name, source.licence] for source in data)],
        "base_licence": licences.base_licence(record),
        "noncommercial": [
            each.name for each in licences.model_terms(record) if licences.is_noncommercial(each.licence)
        ],
    }
    return str(ModelCard(render("model.md", **values)))


def unrecorded_model_card(name: str, model: Record, base: str | None) -> str:
    """For a checkpoint that was trained outside `numeracy train`."""
    tag = (
        "feature-extraction"
        if model["is_encoder"]
        else "question-answering"
        if model["reads_pairs"]
        else "text-generation"
    )
    metadata = ModelCardData(
        library_name="transformers", license=UNKNOWN, tags=_TAGS, base_model=base, pipeline_tag=tag
    ).to_yaml()
    values = {"model": model, "data": {"has_questions": True}, "location": OWN_FOLDER}
    return str(ModelCard(render("unrecorded-model.md", metadata=metadata, name=name, **values)))


def _hub_id(source: licences.Source, organisation: str) -> str | None:
    return f"{organisation}/{source.name}" if source.name == "contextual-bias-qa" else source.hub_id


def _eval_results(
    record: Record, datasets: Mapping[str, Facts], organisation: str, tests: Record | None
) -> list[EvalResult]:
    recipe, results = record["recipe"], []
    for key, scores in (tests or record)["metrics"].items():
        source, metrics = licences.training_data(record)[0], list(METRIC_TITLES)
        config, split = (key, "test") if key in recipe["test_configs"] else (recipe["data_config"], key)
        if tests:
            _, name, config, split = CALCULATOR_TESTS[key]
            if name is None:
                continue
            source, metrics = licences.Source(name, hub_id=datasets[name].hub_id), list(CALCULATOR_METRICS)
        as_id = re.sub(r"[^A-Za-z0-9]+", "-", source.name).strip("-") or "data"
        results += [
            EvalResult(
                task_type="question-answering" if record["data"]["has_questions"] else "text-generation",
                dataset_type=_hub_id(source, organisation) or as_id,
                dataset_name=source.name,
                dataset_config=config,
                dataset_split=split,
                metric_type=metric,
                metric_name=METRIC_TITLES[metric],
                metric_value=float(f"{scores[metric]:.4g}"),
            )
            for metric in metrics
            if scores.get(metric) is not None
        ]
    return results
