"""A study's plots, as PNG files. Each has a panel for usual sizes and one for unusual sizes."""

import io
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import Any

from matplotlib.figure import Figure

from numeracy.io.records import Record
from numeracy.model_cards.figures import COLOURS

MAIN_SPLITS = {"test_iid": "IID", "test_ood": "OOD"}


def mae_by_type(variants: Mapping[str, Sequence[Record]]) -> bytes:
    width = 0.8 / len(variants)

    def draw(axes: Any, split: str) -> None:
        for index, (label, records) in enumerate(variants.items()):
            scores = [record["metrics"][split] for record in records]
            heights = {kind: median(s["by_type"][kind]["mae"] for s in scores) for kind in scores[0]["by_type"]}
            heights["all"] = median(each["mae"] for each in scores)
            places = range(len(heights))
            axes.bar(
                [place + index * width for place in places],
                [*heights.values()],
                width,
                color=COLOURS[index],
                label=label,
            )
        axes.set_xticks([place + 0.4 - width / 2 for place in places], list(heights), fontsize=8, rotation=20)

    return _panels(draw, "MAE, median of seeds", "{x:,.0f}")


def error_curves(variants: Mapping[str, Sequence[Record]]) -> bytes:
    """A line for each seed. The runs need `curve_splits`."""

    def draw(axes: Any, split: str) -> None:
        for index, (label, records) in enumerate(variants.items()):
            for seed, record in enumerate(records):
                history = record["training"]["history"]
                steps, errors = ([entry[key] for entry in history] for key in ("step", f"{split}/off_by_half"))
                axes.plot(steps, errors, ".-", color=COLOURS[index], linewidth=1, label=None if seed else label)
        axes.set_xlabel("Steps")
        axes.grid(axis="y", alpha=0.3)

    return _panels(draw, "Off by over half", "{x:.0%}")


def _panels(draw: Callable[[Any, str], None], measure: str, ticks: str) -> bytes:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, (split, title) in zip(figure.subplots(1, 2, sharey=True), MAIN_SPLITS.items(), strict=True):
        draw(axes, split)
        axes.set_title(f"{title} test set")
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set_ylabel(measure)
    figure.axes[0].set_ylim(bottom=0)
    figure.axes[0].yaxis.set_major_formatter(ticks)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110, metadata={"Software": None})
    return image.getvalue()
