"""Puts what a model's recorded scores show against it into sentences, for its card."""

from collections.abc import Callable, Collection, Iterator, Mapping

from numeracy.model_cards.score_tables import CALCULATOR_TESTS, METRIC_TITLES, Scores, format_score, format_value

_Sets = Mapping[str, Scores]  # By the name of a test set.
_FEW_ROWS = 100  # With these, a share's 95% interval is ten points to either side.
_WORTH_SAYING = 0.05
# A split of the contextual-bias data, and what differs in it from `test_iid`.
_SHIFTS = {
    "test_ood": "numbers of a size that is unusual for their object",
    "magnitude": "larger numbers",
    "precision": "more decimals",
    "wording": "new wording",
}


def weaknesses(scores: _Sets, before: _Sets | None, *, is_benchmark: bool, mixed_in: Collection[str]) -> list[str]:
    """`mixed_in` are the names of data files, which stand as their rows' type, and may be private."""
    sets = scores
    if is_benchmark:  # Where nothing can be answered, abstaining is no weakness.
        sets = {CALCULATOR_TESTS[key][0]: each for key, each in scores.items() if key != "unanswerable"}
    return [*_answers(sets), *_shifts(scores), *_types(sets, mixed_in), *_losses(sets, before or {}), *_cuts(sets)]


def _listed(sets: _Sets, metric: str, is_weak: Callable[[float], bool]) -> str:
    shares = {name: each[metric] for name, each in sets.items() if each.get(metric) is not None}
    return "; ".join(f"{name} ({format_value(metric, share)})" for name, share in shares.items() if is_weak(share))


def _answers(sets: _Sets) -> Iterator[str]:
    # A written text seldom equals its reference, and need not.
    questions = {name: each for name, each in sets.items() if not {"bleu", "masked_exact_match"} & {*each}}
    if listed := _listed(questions, "exact_match", lambda share: share < 0.5):
        yield f"It gets under half exactly right on: {listed}."
    if listed := _listed(sets, "masked_exact_match", lambda share: share < 0.5):
        yield f"It restores under half of the masked numbers on: {listed}."
    if listed := _listed(questions, "answered", lambda share: share < 0.5):
        yield f"It abstains on most questions, and answers only this share: {listed}."
    wrong = {
        name: {"wrong": each["answered"] * (1 - each["answered_exact_match"])}
        for name, each in questions.items()
        if each.get("answered_exact_match") is not None
    }
    if listed := _listed(wrong, "wrong", lambda share: share >= _WORTH_SAYING):
        yield f"It is confident and wrong on this share of all questions: {listed}."
    unguarded = {name: each for name, each in questions.items() if "answered" not in each}
    if listed := _listed(unguarded, "off_by_half", lambda share: share >= _WORTH_SAYING):
        yield f"This share of its numbers is off by more than half: {listed}."
    if listed := _listed(unguarded, "unparseable", lambda share: share >= _WORTH_SAYING):
        yield f"It gives no number where one is due, on this share of questions: {listed}."
    if listed := _listed(sets, "faithfulness", lambda share: share <= 1 - _WORTH_SAYING):
        yield f"Its source supports only this share of the numbers that it writes: {listed}."


def _is_below(low: Scores, high: Scores, metric: str) -> bool:
    """Beyond chance: the two intervals do not meet."""
    lower, higher = low["intervals"].get(metric), high["intervals"].get(metric)
    return bool(lower and higher and lower[1] < higher[0])


def _shifts(scores: _Sets) -> Iterator[str]:
    if not (usual := scores.get("test_iid")):
        return
    for split, change in _SHIFTS.items():
        if not (shifted := scores.get(split)):
            continue
        if _is_below(usual, shifted, "median_relative_error"):
            metric, moves = "median_relative_error", "its median relative error rises"
        elif _is_below(shifted, usual, "exact_match"):
            metric, moves = "exact_match", "its exact match falls"
        else:
            continue
        yield f"With {change}, {moves} from {format_score(usual, metric)} to {format_score(shifted, metric)}."


def _types(sets: _Sets, mixed_in: Collection[str]) -> Iterator[str]:
    weak = []
    for name, whole in sets.items():
        kinds = {kind: part for kind, part in whole["by_type"].items() if kind not in mixed_in}
        for kind, part in sorted(kinds.items(), key=lambda each: each[1]["exact_match"])[:1]:
            if _is_below(part, whole, "exact_match") and whole["exact_match"] - part["exact_match"] >= _WORTH_SAYING:
                own, overall = format_score(part, "exact_match"), format_score(whole, "exact_match")
                weak.append(f'"{kind}" in {name} ({own} of {part["rows"]:,} rows, against {overall} overall)')
    if weak:
        yield f"Its weakest types of question are: {'; '.join(weak)}."


def _losses(sets: _Sets, before: _Sets) -> Iterator[str]:
    for name in (name for name in sets if name in before):
        for metric in ("exact_match", "bleu"):
            if _is_below(sets[name], before[name], metric):
                scores = f"from {format_score(before[name], metric)} to {format_score(sets[name], metric)}"
                yield f"Training made it worse on {name}: {METRIC_TITLES[metric]} fell {scores}."


def _cuts(sets: _Sets) -> Iterator[str]:
    for count, what in (
        ("truncated_inputs", "inputs was too long to read whole"),
        ("unfinished_outputs", "outputs was cut off"),
    ):
        shares = {name: {count: each.get(count, 0) / each["rows"]} for name, each in sets.items()}
        if listed := _listed(shares, count, lambda share: share >= _WORTH_SAYING):
            yield f"This share of its {what}: {listed}."
    if few := [f"{name} ({each['rows']})" for name, each in sets.items() if each["rows"] < _FEW_ROWS]:
        yield f"Its scores rest on few rows, so they are rough, on: {'; '.join(few)}."
