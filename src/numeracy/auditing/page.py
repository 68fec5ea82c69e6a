"""An audit as one HTML page that needs no other file, and runs no script."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.figure import Figure

from numeracy.auditing.report import AuditReport, notes, tables
from numeracy.model_cards.figures import COLOURS, INK, inline_svg

_MEASURES = {"accuracy": "Exact", "within_half": "Within half"}


def page(report: AuditReport) -> str:
    shown = tables(report)
    sides = dict(zip((row[0] for row in shown["Matched pairs"][1:]), (report.typical, report.atypical), strict=False))
    plots = [_plot(levels) for levels in (sides, *report.sweeps.values())]
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
    sections = zip(shown.items(), plots, strict=True)
    return environment.get_template("page.html").render(report=report, sections=sections, notes=notes(report))


def _plot(levels: Mapping[str, Mapping[str, Any]]) -> Markup:
    figure = Figure(figsize=(4.6, 2.7), layout="constrained")
    axes = figure.subplots()
    for index, (key, label) in enumerate(_MEASURES.items()):
        places = [place + 0.36 * index - 0.18 for place in range(len(levels))]
        axes.bar(places, [rates[key] for rates in levels.values()], 0.36, color=COLOURS[1 - index], label=label)
        lows, highs = zip(*(rates[f"{key}_interval"] for rates in levels.values()), strict=True)
        axes.vlines(places, lows, highs, colors=INK, linewidth=1)
    axes.set_xticks(range(len(levels)), [level.replace(" d", "\nd") for level in levels])
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter("{x:.0%}")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return inline_svg(figure)
