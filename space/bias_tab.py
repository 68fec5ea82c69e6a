"""Contextual bias: one problem at every size, and each model's error."""

import math
import random
from collections.abc import Mapping, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import gradio as gr
from markupsafe import Markup
from matplotlib.figure import Figure

from numeracy.dataset_scripts.contextual_bias.entities import Entity, estimated_entities
from numeracy.dataset_scripts.contextual_bias.wording import TRAINING, UNITS
from numeracy.dataset_scripts.contextual_bias.world import World
from numeracy.inference.batching import answer_all
from numeracy.io.examples import Example
from numeracy.model_cards.figures import COLOURS, INK, inline_svg
from numeracy.modeling.errors import NumeracyError
from numeracy.modeling.expressions import Expression, Literal, evaluate, rounded
from numeracy.modeling.prompts import Query
from numeracy.modeling.text_locales import convert_numbers
from numeracy.modeling.text_numbers import parse_number
from numeracy.modeling.text_replies import extract_answer
from numeracy.space import controls
from numeracy.space.markup import render
from numeracy.space.models import Models

ENTITIES = {f"{entity.name} ({entity.dimension})": entity for entity in estimated_entities()}
# Each is a plot of the training data, so that only the size is new to a model.
QUESTIONS = {
    "Another is larger by an amount": ("owned", "more"),
    "It falls by a percentage": ("one", "fall_percent"),
    "Several together": ("batch_each",),
    "One of several": ("batch_total",),
}
_SMALLEST, _LARGEST = Decimal("0.1"), Decimal(10**8)
_LINES = ("o-", "s-", "^-", "D--")
_GAP = Decimal("0.85")  # In training, a gap is about as large as the thing itself.


def usual_size(entity: Entity) -> Decimal:
    middle = (entity.low * entity.high).sqrt()
    return next(
        size for digits in range(2, 20) if entity.low <= (size := middle.normalize(Context(digits))) <= entity.high
    )


def _typed(size: Decimal) -> str:
    return format(rounded(Fraction(size)), ",f")


EXAMPLES = {
    "A bicycle at its usual price": ("bicycle (price)", _typed(usual_size(ENTITIES["bicycle (price)"]))),
    "A very dear bicycle": ("bicycle (price)", "250,000"),
    "A very cheap house": ("house (price)", "450"),
}


class Reply(NamedTuple):
    text: str
    error: float  # Relative. As in scoring, what is no number counts as zero.


class _WorldOfASize(World):
    """Its words and its other numbers are the same at every size."""

    def __init__(self, entity: Entity, size: Decimal) -> None:
        super().__init__(entity, entity, TRAINING, (2,), random.Random(entity.name))
        self._sizes = iter([size, size * _GAP])

    def _size(self, entity: Entity) -> Expression:
        return Literal(Fraction(rounded(Fraction(next(self._sizes)))))


def problem(entity: Entity, question: str, size: Decimal) -> Example:
    """In a wording of the training data."""
    world = _WorldOfASize(entity, size)
    passage = world.render(QUESTIONS[question])
    asked, expression = world.questions()[0]
    return Example("", asked, passage, format(rounded(evaluate(expression)), "f"))


def checked_size(typed: str | None) -> Decimal:
    size = parse_number((typed or "").strip()[:40])
    if size is None or not _SMALLEST <= size <= _LARGEST:
        raise NumeracyError(f"Write the size as a number from {_SMALLEST} to {_LARGEST:,}.")
    return rounded(Fraction(size))


def sweep(models: Models, entity: Entity, question: str, size: Decimal) -> tuple[list[Decimal], dict[str, list[Reply]]]:
    """The size times each power of ten, and the usual size, with each model's reply there."""
    scaled = (rounded(Fraction(size.scaleb(power))) for power in range(-9, 10) if size.scaleb(power) >= _SMALLEST)
    sizes = sorted({each for each in scaled if each <= _LARGEST} | {rounded(Fraction(usual_size(entity)))})
    asked, found = [problem(entity, question, each) for each in sizes], {}
    for label, answerer in models.by_label.items():
        queries = [Query(each.question, convert_numbers(each.context, "en", answerer.locale)) for each in asked]
        found[label] = [
            Reply(made.reply, float(abs((extract_answer(made.reply, answerer.locale) or 0) / Decimal(each.answer) - 1)))
            for each, made in zip(asked, answer_all(answerer, queries), strict=True)
        ]
    return sizes, found


def _plot(entity: Entity, sizes: Sequence[Decimal], found: Mapping[str, Sequence[Reply]], size: Decimal) -> Markup:
    figure = Figure(figsize=(4.6, 3.1), layout="constrained")
    axes = figure.subplots()
    axes.axvspan(float(entity.low), float(entity.high), color="#888888", alpha=0.3, linewidth=0)
    axes.axvline(float(size), color=INK, linestyle=":", linewidth=1.2)
    for replies, colour, line in zip(found.values(), COLOURS, _LINES, strict=False):
        axes.plot([*map(float, sizes)], [100 * min(each.error, 1e6) for each in replies], line, color=colour, ms=3.5)
    axes.text(float(usual_size(entity)), 1.01, "Usual", ha="center", transform=axes.get_xaxis_transform(), size=9)
    axes.set_xscale("log")
    axes.set_yscale("symlog", linthresh=10, linscale=0.6)
    axes.set_ylim(bottom=-1)
    axes.set_xticks([10**power for power in range(0, 9, 2)], ["1", "100", "10k", "1M", "100M"])
    axes.yaxis.set_major_formatter("{x:,.0f}%")
    axes.minorticks_off()
    axes.set_xlabel(UNITS[entity.dimension][1].capitalize())
    axes.set_ylabel("Error")
    return inline_svg(figure)


def shown(models: Models, name: str, question: str, typed: str | None) -> str:
    entity, size = ENTITIES[name], checked_size(typed)
    sizes, found = sweep(models, entity, question, size)
    return render(
        "bias",
        entity=entity,
        unit=UNITS[entity.dimension][1],
        problem=problem(entity, question, size),
        size="usual" if entity.low <= size <= entity.high else "far" if _is_far(entity, size) else "near",
        rows=[(label, colour, found[label][sizes.index(size)]) for label, colour in zip(found, COLOURS, strict=False)],
        plot=_plot(entity, sizes, found, size),
    )


def _is_far(entity: Entity, size: Decimal) -> bool:
    return abs(math.log10(size / min(max(size, entity.low), entity.high))) >= 1


def _scaled(typed: str | None, factor: str) -> str | None:
    try:
        return _typed(min(max(checked_size(typed) * Decimal(factor), _SMALLEST), _LARGEST))
    except NumeracyError:
        return typed


def add(models: Models, tab: Any) -> None:
    show = lru_cache(maxsize=256)(lambda name, question, typed: shown(models, name, question, typed))
    gr.Markdown(
        "A model that has only seen cheap bicycles misjudges a dear one. Change the size, and see which is misled."
    )
    examples = gr.Row(elem_classes="examples")
    name, typed = EXAMPLES["A very dear bicycle"]
    with gr.Row():
        entity = gr.Dropdown(sorted(ENTITIES), value=name, label="Object", min_width=180, scale=2)
        size = gr.Textbox(typed, label="Size", max_lines=1, min_width=100)
        question = gr.Dropdown(list(QUESTIONS), label="Question", filterable=False, scale=2)
    quick: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}
    with gr.Row(elem_classes="examples"):
        for label, factor in (("÷ 10", "0.1"), ("× 10", "10")):
            gr.Button(label, size="sm").click(lambda now, factor=factor: _scaled(now, factor), size, size, **quick)
        gr.Button("Its usual size", size="sm").click(
            lambda now: _typed(usual_size(ENTITIES[now])), entity, size, **quick
        )
    result = gr.HTML(render("hint", hint="Asking the models."), elem_id="bias-result")
    gr.Markdown(
        "*Digits alone* and *Digits with places* are tiny GenBERTs, which write their answer digit by digit. The "
        "second is also told each digit's place. The *calculator* never sees digits, so size cannot mislead it."
    )
    # Buttons only set the controls, and one event makes the result of those, so that the two cannot disagree.
    with examples:
        for label, values in EXAMPLES.items():
            gr.Button(label, size="sm").click(lambda values=values: values, None, [entity, size], **quick)
    controls.connect([tab.select, entity.change, question.change, size.change], show, [entity, question, size], result)
