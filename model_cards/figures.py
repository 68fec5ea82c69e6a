"""Puts a plot into a page, in the page's own text colour, so that it suits light and dark."""

import io

from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.text import Text

COLOURS = ("#e66100", "#3584e4", "#1aa260", "#a347ba")
INK = "#010203"  # Stands for the page's text colour.


def inline_svg(figure: Figure) -> Markup:
    """Its labels are drawn as shapes, so they cannot become markup."""
    for axes in figure.axes:
        axes.tick_params(colors=INK, labelsize=9)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(INK)
    for label in figure.findobj(Text):
        label.set_color(INK)
    image = io.StringIO()
    figure.savefig(image, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = image.getvalue()
    # Its style sheet would apply to the whole page.
    svg = svg[svg.index("<svg") : svg.index("<style")] + svg[svg.index("</style>") + len("</style>") :]
    return Markup(svg.replace(INK, "currentColor"))
