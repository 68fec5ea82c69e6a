"""An audit's report, with its verdict and its tables."""

from dataclasses import asdict, dataclass, field
from typing import Any

from numeracy.tasks.audit.findings import Interval

_FEWEST_PAIRS = 10
_NEGLIGIBLE = 0.1  # No bias is declared only if the intervals rule out one of this size.
_MOST_UNPARSEABLE = 0.5


@dataclass(frozen=True)
class Report:
    """What `audit` found. Rates run from 0 to 1, and intervals are 95% ones."""

    model: str
    data: str | None
    """None for the built-in pairs. On your own data, typical is as written, and atypical a thousand times that."""
    pairs: int
    bias: float
    """Accuracy on the typical questions minus that on their atypical twins."""
    bias_interval: Interval
    size_bias: float
    """The same for answers within half of the truth, which shows the bias of a model that is seldom exact."""
    size_bias_interval: Interval
    lean: float | None
    """Of the pairs whose replies differ, the share in which the atypical one moved toward its usual size."""
    lean_interval: Interval
    directions: dict[str, dict[str, Any]] = field(repr=False)
    """Both biases for the numbers that are `too_small` for their entity, and for those that are `too_large`."""
    typical: dict[str, Any] = field(repr=False)
    atypical: dict[str, Any] = field(repr=False)
    sweeps: dict[str, dict[str, dict[str, Any]]] = field(repr=False)
    questions: int
    unparseable: int
    cut_short: int
    """Questions or replies that reached their limit of tokens."""
    rows_left_out: dict[str, int]
    settings: dict[str, Any] = field(repr=False)
    worst: list[dict[str, Any]] = field(repr=False)
    replies: list[dict[str, Any]] = field(repr=False)

    @property
    def is_biased(self) -> bool:
        return self.pairs >= _FEWEST_PAIRS and (self._shows("bias") or self._shows("size_bias"))

    def _shows(self, bias: str) -> bool:
        """Not if the atypical twins do better in one direction, as when one of the two words is simply harder."""
        is_contradicted = any(each[f"{bias}_interval"][1] < 0 for each in self.directions.values())
        return getattr(self, f"{bias}_interval")[0] > 0 and not is_contradicted

    @property
    def leans_to_usual_size(self) -> bool:
        return self.lean_interval[0] > 0.5

    @property
    def verdict(self) -> str:
        """One line."""
        is_exact = self._shows("bias") and not (self._shows("size_bias") and self.size_bias > self.bias)
        bias, interval = (self.bias, self.bias_interval) if is_exact else (self.size_bias, self.size_bias_interval)
        if self.is_biased:
            fall = f"{'exact' if is_exact else 'roughly right'} answers fall by {_points(bias, interval)}"
            if self.data is not None:
                return f"Sensitive to size: {fall} at 1,000 times the amounts, from bias or from the longer numbers."
            leaning = ", and errors lean toward its usual size" * self.leans_to_usual_size
            return f"Contextual bias: {fall} when the entity does not fit the size{leaning}."
        if self.unparseable > _MOST_UNPARSEABLE * self.questions:
            return f"The evidence is too thin: {self.unparseable} of {self.questions} replies hold no number."
        if self.cut_short > _MOST_UNPARSEABLE * self.questions:
            return (
                f"The evidence is too thin: {self.cut_short} of {self.questions} questions or replies were cut short."
            )
        if self.pairs >= _FEWEST_PAIRS and max(self.bias_interval[0], self.size_bias_interval[0]) > 0:
            return "The evidence is mixed: some entities are harder than others, whether or not they fit the size."
        if self.pairs >= _FEWEST_PAIRS and self.leans_to_usual_size:
            return "Signs of bias: errors lean toward the usual size, though accuracy does not fall measurably."
        if self.typical["within_half"] < _NEGLIGIBLE:
            return "The evidence is too thin: the model is seldom even roughly right, so it has little to lose."
        most = max(self.bias_interval[1], self.size_bias_interval[1])
        if most >= _NEGLIGIBLE or self.pairs < _FEWEST_PAIRS:
            return f"The evidence is too thin: {self.pairs} pairs can neither show a bias nor rule one out."
        fault = "contextual bias" if self.data is None else "sensitivity to size"
        return f"No {fault} found: at most {max(100 * most, 0):.1f} points, over {self.pairs} pairs."

    def to_dict(self) -> dict[str, Any]:
        """As plain JSON data."""
        derived = {name: getattr(self, name) for name in ("verdict", "is_biased", "leans_to_usual_size")}
        return derived | asdict(self)


def _points(value: float, interval: Interval) -> str:
    return f"{100 * value:.1f} points ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})"


def _rates(rates: dict[str, Any]) -> list[str]:
    shown = (
        "{:.1%} ({:.1%} to {:.1%})".format(rates[key], *rates[f"{key}_interval"]) for key in ("accuracy", "within_half")
    )
    return [f"{rates['questions']:,}", *shown]


def tables(report: Report) -> dict[str, list[list[str]]]:
    """By title."""
    header = ["", "Questions", "Exact", "Within half"]
    biases = _points(report.bias, report.bias_interval), _points(report.size_bias, report.size_bias_interval)
    sides = ("Typical", "Atypical") if report.data is None else ("As written", "× 1,000")
    pairs = [[side, *_rates(rates)] for side, rates in zip(sides, (report.typical, report.atypical), strict=True)]
    return {"Matched pairs": [header, *pairs, ["Difference", "", *biases]]} | {
        name.capitalize(): [header, *([level, *_rates(rates)] for level, rates in levels.items())]
        for name, levels in report.sweeps.items()
    }


def notes(report: Report) -> list[str]:
    lines = ["Brackets hold 95% intervals."]
    if report.lean is not None:
        lines.append(
            "Where a pair's replies differ, {:.0%} ({:.0%} to {:.0%}) moved toward the usual size. "
            "Chance is 50%.".format(report.lean, *report.lean_interval)
        )
    lines.append(f"{report.unparseable:,} of {report.questions:,} replies hold no number, and count as wrong.")
    if report.cut_short:
        lines.append(f"{report.cut_short:,} questions or replies reached their limit of tokens.")
    return lines + [f"{rows:,} rows with {reason} were left out." for reason, rows in report.rows_left_out.items()]
