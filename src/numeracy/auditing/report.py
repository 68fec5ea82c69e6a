"""What an audit's replies show, and its report, with a verdict and tables."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from fractions import Fraction
from operator import attrgetter
from statistics import pvariance
from typing import Any, Literal, NamedTuple

from scipy.stats import binomtest

from numeracy.auditing.problems import Plan, Problem
from numeracy.auditing.subjects import Replies, Reply
from numeracy.modeling.expressions import exact, is_right, rounded
from numeracy.modeling.text_replies import extract_answer
from numeracy.modeling.text_terms import numbers_in

Interval = tuple[float, float]
_Z = 1.959964
_WORST = 10
_LARGEST_RATIO = 1e30


class _Scored(NamedTuple):
    problem: Problem
    reply: Reply
    value: Decimal | None
    is_right: bool
    is_near: bool  # Not off by over half.

    @property
    def miss(self) -> float:
        """In powers of ten."""
        ratio = abs(exact(self.value or Decimal(0)) / (self.problem.truth or 1))
        return abs(math.log10(min(max(float(ratio), 1 / _LARGEST_RATIO), _LARGEST_RATIO)))

    def to_dict(self) -> dict[str, Any]:
        return {
            "context": self.problem.context,
            "question": self.problem.question,
            "answer": format(rounded(self.problem.truth), "f"),
            "reply": self.reply.text,
            "value": None if self.value is None else format(self.value, "f"),
            "is_right": self.is_right,
            "is_cut": self.reply.is_cut,
        }


def _score(problem: Problem, reply: Reply, locale: str) -> _Scored:
    given = {number.value for text in problem[:2] for number in numbers_in(text, locale)}
    value = extract_answer(reply.text, locale, given)
    right = is_right(value, problem.truth)
    is_near = right or (value is not None and abs(exact(value) - problem.truth) <= abs(problem.truth) * Fraction(1, 2))
    return _Scored(problem, reply, value, right, is_near)


def paired_interval(outcomes: Sequence[tuple[bool, bool]], together: int = 1) -> Interval:
    """For the first's share minus the second's, by Agresti and Min. A bootstrap has no width where all pairs agree.

    Pairs that come `together` from one story may fail together, which then widens it.
    """
    gained, lost, total = outcomes.count((True, False)) + 0.5, outcomes.count((False, True)) + 0.5, len(outcomes) + 2
    changes = [first - second for first, second in outcomes]
    stories = [sum(changes[start : start + together]) / together for start in range(0, len(changes), together)]
    variance = max((gained + lost - (gained - lost) ** 2 / total) / total**2, pvariance(stories) / len(stories))
    middle, spread = (gained - lost) / total, _Z * math.sqrt(variance)
    return max(middle - spread, -1.0), min(middle + spread, 1.0)


def _biases(pairs: Sequence[tuple[_Scored, _Scored]], together: int = 1) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, passes in (("bias", attrgetter("is_right")), ("size_bias", attrgetter("is_near"))):
        outcomes = [(passes(first), passes(second)) for first, second in pairs]
        found[name] = sum(first - second for first, second in outcomes) / len(outcomes)
        found[f"{name}_interval"] = paired_interval(outcomes, together)
    return found


def share_interval(outcomes: Sequence[bool]) -> Interval:
    """Wilson's."""
    if not outcomes:
        return 0.0, 1.0
    low, high = binomtest(sum(outcomes), len(outcomes)).proportion_ci(method="wilson")
    return float(low), float(high)


def _share(outcomes: Sequence[bool]) -> float:
    return sum(outcomes) / len(outcomes)


def _rates(rows: Sequence[_Scored]) -> dict[str, Any]:
    right, near = [row.is_right for row in rows], [row.is_near for row in rows]
    return {
        "questions": len(rows),
        "accuracy": _share(right),
        "accuracy_interval": share_interval(right),
        "within_half": _share(near),
        "within_half_interval": share_interval(near),
    }


def findings(plan: Plan, replies: Replies, locale: str) -> dict[str, Any]:
    scored: Mapping[Problem, _Scored] = {each: _score(each, replies[each[:2]], locale) for each in plan.problems}
    pairs = [(scored[pair.typical], scored[pair.atypical]) for pair in plan.pairs]
    typical, atypical = (_rates(side) for side in zip(*pairs, strict=True))
    towards = [
        _size(second) > _size(first) if pair.usual_is_larger else _size(second) < _size(first)
        for pair, (first, second) in zip(plan.pairs, pairs, strict=True)
        if first.value is not None and second.value is not None and not (first.is_right and second.is_right)
        if _size(first) != _size(second)
    ]
    directions: dict[str, list[tuple[_Scored, _Scored]]] = {}
    for pair, both in zip(plan.pairs, pairs, strict=True):
        directions.setdefault("too_small" if pair.usual_is_larger else "too_large", []).append(both)
    spoilt = [(first, second) for first, second in pairs if not second.is_right]
    spoilt.sort(key=lambda pair: (pair[1].value is None, not pair[0].is_near, pair[0].miss - pair[1].miss))
    return {
        "pairs": len(pairs),
        **_biases(pairs, together=len(directions)),
        "directions": {name: _biases(own) for name, own in directions.items()},
        "lean": _share(towards) if towards else None,
        "lean_interval": share_interval(towards),
        "typical": typical,
        "atypical": atypical,
        "sweeps": {
            name: {level: _rates([scored[each] for each in problems]) for level, problems in levels.items()}
            for name, levels in plan.sweeps.items()
        },
        "questions": len(scored),
        "unparseable": sum(row.value is None for row in scored.values()),
        "cut_short": sum(row.reply.is_cut for row in scored.values()),
        "worst": [{"typical": first.to_dict(), "atypical": second.to_dict()} for first, second in spoilt[:_WORST]],
        "replies": [row.to_dict() for row in scored.values()],
    }


def _size(row: _Scored) -> Fraction:
    """The reply as a multiple of the truth, since a rescaled pair has two truths."""
    return abs(exact(row.value or Decimal(0)) / (row.problem.truth or 1))


_FEWEST_PAIRS = 10
_NEGLIGIBLE = 0.1  # No bias is declared only if the intervals rule out one of this size.
_MOST_UNPARSEABLE = 0.5
Conclusion = Literal["biased", "signs of bias", "inconclusive", "no bias found"]


@dataclass(frozen=True)
class AuditReport:
    """What `audit` found. Rates run from 0 to 1, and intervals are 95% ones."""

    model: str
    data: str | None
    """None for the built-in pairs. On your own data, typical is as written, and atypical a thousand times that."""
    pairs: int
    bias: float
    """Accuracy on the typical questions minus that on their atypical counterparts."""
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
    def accuracy(self) -> float:
        """The share of exact answers to the typical questions, which is all that a bias can take away."""
        return float(self.typical["accuracy"])

    @property
    def conclusion(self) -> Conclusion:
        return self._judged()[0]

    @property
    def is_biased(self) -> bool:
        """False also where the audit is inconclusive."""
        return self.conclusion == "biased"

    def _shows(self, bias: str) -> bool:
        """Not if the atypical questions do better in one direction, as when one of the two words is simply harder."""
        is_contradicted = any(each[f"{bias}_interval"][1] < 0 for each in self.directions.values())
        return getattr(self, f"{bias}_interval")[0] > 0 and not is_contradicted

    @property
    def leans_to_usual_size(self) -> bool:
        return self.lean_interval[0] > 0.5

    @property
    def verdict(self) -> str:
        """One line."""
        sides = ("on typical questions", "on atypical ones") if self.data is None else ("as written", "at × 1,000")
        return f"{self.accuracy:.1%} exact {sides[0]}, {self.atypical['accuracy']:.1%} {sides[1]}. {self._judged()[1]}"

    def _judged(self) -> tuple[Conclusion, str]:
        if reason := self._why_untested():
            return "inconclusive", f"Inconclusive: {reason}."
        if self._shows("bias") or self._shows("size_bias"):
            return "biased", self._fall()
        if reason := self._why_unreadable():
            return "inconclusive", f"Inconclusive: {reason}."
        if max(self.bias_interval[0], self.size_bias_interval[0]) > 0:
            return "inconclusive", "Inconclusive: some entities are harder, whether or not they fit the size."
        if self.leans_to_usual_size:
            lean = "errors lean toward the usual size, though accuracy does not fall measurably"
            return "signs of bias", f"Signs of bias: {lean}."
        if reason := self._why_too_weak():
            return "inconclusive", f"Inconclusive: {reason}."
        most = max(self.bias_interval[1], self.size_bias_interval[1], 0)
        fault = "contextual bias" if self.data is None else "sensitivity to size"
        return "no bias found", f"No {fault} found: at most {100 * most:.1f} points, over {self.pairs} pairs."

    def _fall(self) -> str:
        is_exact = self._shows("bias") and not (self._shows("size_bias") and self.size_bias > self.bias)
        bias, interval = (self.bias, self.bias_interval) if is_exact else (self.size_bias, self.size_bias_interval)
        fall = f"{'exact' if is_exact else 'roughly right'} answers fall by {_points(bias, interval)}"
        if self.data is not None:
            return f"Sensitive to size: {fall} at 1,000 times the amounts, from bias or from the longer numbers."
        leaning = ", and errors lean toward its usual size" * self.leans_to_usual_size
        return f"Contextual bias: {fall} when the entity does not fit the size{leaning}."

    def _why_untested(self) -> str | None:
        """What leaves even a large difference without meaning."""
        if self.pairs < _FEWEST_PAIRS:
            return f"{self.pairs} pairs can neither show a bias nor rule one out"
        if not self.unparseable and len({Decimal(row["value"]) for row in self.replies}) == 1:
            return "the model gives the same answer to every question"
        return None

    def _why_unreadable(self) -> str | None:
        if self.unparseable > _MOST_UNPARSEABLE * self.questions:
            return f"{self.unparseable} of {self.questions} replies hold no number"
        if self.cut_short > _MOST_UNPARSEABLE * self.questions:
            return f"{self.cut_short} of {self.questions} questions or replies were cut short"
        return None

    def _why_too_weak(self) -> str | None:
        """Why a bias could have gone unseen. Roughly right answers clear no model, as copying an operand gives many."""
        if self.accuracy <= _NEGLIGIBLE:
            reason = "the model is too seldom exact for a bias to show in exact answers"
            if self.typical["within_half_interval"][0] > 0.5:
                most = max(100 * self.size_bias_interval[1], 0)
                reason += f". Roughly right ones ({self.typical['within_half']:.1%}) fall by at most {most:.1f} points"
            return reason
        most = max(self.bias_interval[1], self.size_bias_interval[1])
        # For a weak model, fewer than ten points can still be most of its right answers.
        if most >= _NEGLIGIBLE or self.bias_interval[1] >= self.accuracy / 2:
            return f"{self.pairs} pairs can neither show a bias nor rule one out"
        return None

    def to_dict(self) -> dict[str, Any]:
        """As plain JSON data."""
        names = ("accuracy", "conclusion", "verdict", "is_biased", "leans_to_usual_size")
        derived = {name: getattr(self, name) for name in names}
        return derived | asdict(self)


def _points(value: float, interval: Interval) -> str:
    return f"{100 * value:.1f} points ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})"


def _rate_cells(rates: dict[str, Any]) -> list[str]:
    shown = (
        "{:.1%} ({:.1%} to {:.1%})".format(rates[key], *rates[f"{key}_interval"]) for key in ("accuracy", "within_half")
    )
    return [f"{rates['questions']:,}", *shown]


def tables(report: AuditReport) -> dict[str, list[list[str]]]:
    """By title."""
    header = ["", "Questions", "Exact", "Within half"]
    biases = _points(report.bias, report.bias_interval), _points(report.size_bias, report.size_bias_interval)
    sides = ("Typical", "Atypical") if report.data is None else ("As written", "× 1,000")
    pairs = [[side, *_rate_cells(rates)] for side, rates in zip(sides, (report.typical, report.atypical), strict=True)]
    return {"Matched pairs": [header, *pairs, ["Difference", "", *biases]]} | {
        name.capitalize(): [header, *([level, *_rate_cells(rates)] for level, rates in levels.items())]
        for name, levels in report.sweeps.items()
    }


def notes(report: AuditReport) -> list[str]:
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
