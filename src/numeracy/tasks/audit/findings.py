"""What an audit's replies show."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from operator import attrgetter
from statistics import pvariance
from typing import Any, NamedTuple

from numeracy.evaluation.extraction import extract_answer, is_right
from numeracy.evaluation.metrics import numbers_in
from numeracy.modeling.expressions import exact, rounded
from numeracy.tasks.audit.journal import Replies
from numeracy.tasks.audit.problems import Plan, Problem
from numeracy.tasks.audit.subjects import Reply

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
    hits, total = sum(outcomes), len(outcomes)
    spread = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4) if total else _Z**2 / 2
    return max((hits + _Z**2 / 2 - spread) / (total + _Z**2), 0.0), min(
        (hits + _Z**2 / 2 + spread) / (total + _Z**2), 1.0
    )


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
    for pair, twins in zip(plan.pairs, pairs, strict=True):
        directions.setdefault("too_small" if pair.usual_is_larger else "too_large", []).append(twins)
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
