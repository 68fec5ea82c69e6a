"""Which sentences, rows and columns of a source a text is about, judged by the words that they share."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from numeracy.dataset_scripts.linear_tables import parse_table

_WORD = re.compile(r"[^\W\d_][^\W_]*|\d[\d.,]*\d|\d")
_FUNCTION_WORDS = frozenset(
    """a about above after again against al all also among an and any are as at be been before being below between
    both but by can could did do does during each et for from had has have he her him his how if in into is it its less
    many may more most much no nor not of on only or other over per s she should so some such than that the their
    them then there these they this those through to under until up us very was were what when where which while who
    whom whose why will with within without would""".split()  # noqa: SIM905
)
# A full stop ends a sentence unless it ends an initial or one of these abbreviations, or a small letter follows.
_NOT_AFTER = "".join(
    rf"(?<!\b{word}\.)" for word in ("[A-Za-z]", "al", "vs", "cf", "Fig", "Tab", "Eq", "Sec", "No", "St")
)
_SENTENCE_END = re.compile(rf"(?<=[.!?]){_NOT_AFTER}(?<!\b(?:Mr|Dr|Ms|Jr)\.)\s+(?![a-z\s])|(?<= [.!?]) +|\n\s*")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    gaps = [gap.span() for gap in _SENTENCE_END.finditer(text)]
    spans = zip([0, *(end for _, end in gaps)], [*(start for start, _ in gaps), len(text)], strict=True)
    return [(start, end) for start, end in spans if text[start:end].strip()]


def sentences(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in sentence_spans(text)]


def content_words(text: str) -> set[str]:
    """Words and numbers that can name something, with case and plurals ignored."""
    words = (word.casefold() for word in _WORD.findall(text))
    return {word.removesuffix("s") if len(word) > 3 else word for word in words if word not in _FUNCTION_WORDS}


def overlaps(parts: Sequence[set[str]], words: set[str]) -> list[float]:
    """How much each part has in common with `words`. A word counts for less the more parts have it."""
    shared = [sorted(part & words) for part in parts]
    spread = Counter(word for part in shared for word in part)
    return [sum(1 / spread[word] for word in part) for part in shared]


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
