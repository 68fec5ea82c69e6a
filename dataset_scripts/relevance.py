"""Shortens a source by the sentences, rows and columns that a text is least about."""

from collections.abc import Callable, Sequence

from numeracy.modeling.linear_tables import parse_table
from numeracy.modeling.sentences import content_words, overlaps, sentences


def shortenings(source: str, about: str) -> tuple[int, Callable[[int], str]]:
    """How many parts `source` can lose, and a function that gives it without so many of its least relevant ones.

    A table keeps its header, its first column, one more row and column, and the first sentence of its caption.
    With nothing to be about, it is about that caption. Among equals, the last parts go first.
    """
    table = parse_table(source)
    if table is None:
        parts = sentences(source)
        order = [index for *_, index in _ranked(parts, about)[:-1]]
        return len(order), lambda count: " ".join(_without(parts, order[:count]))

    about, caption = about or table.caption, sentences(table.caption)
    rows = [" ".join(row) for row in table.rows[1:]]
    # An infobox has one value under each key, and that value tells what the column is about.
    heads = table.rows if len(rows) == 1 else table.rows[:1]
    columns = [" ".join(row[index] for row in heads if index < len(row)) for index in range(1, table.width)]
    losses = sorted(
        [(-1.0, -index, "caption", index) for index in range(1, len(caption))]
        + [(score, place, "row", index + 1) for score, place, index in _ranked(rows, about)[:-1]]
        + [(score, place, "column", index + 1) for score, place, index in _ranked(columns, about)[:-1]]
    )

    def shortened(count: int) -> str:
        lost = {kind: [loss[3] for loss in losses[:count] if loss[2] == kind] for kind in ("caption", "row", "column")}
        kept = table.only({*range(len(table.rows))} - {*lost["row"]}, {*range(table.width)} - {*lost["column"]})
        return kept._replace(caption=" ".join(_without(caption, lost["caption"]))).text()

    return len(losses), shortened


def _ranked(parts: Sequence[str], about: str) -> list[tuple[float, float, int]]:
    """From the least relevant part to the most: its score, its place from the end, and its index."""
    scores = overlaps([content_words(part) for part in parts], content_words(about))
    return sorted((score, -(index + 1) / len(parts), index) for index, score in enumerate(scores))


def _without(parts: Sequence[str], lost: Sequence[int]) -> list[str]:
    gone = set(lost)
    return [part for index, part in enumerate(parts) if index not in gone]
