"""Finds an answer in a text."""

from collections.abc import Iterator


def occurrences(answer: str, text: str) -> Iterator[tuple[int, int]]:
    """Where `answer` stands on its own, so that 2 is found in neither 25 nor 2.5."""
    if len(text.lower()) == len(text):  # A few letters get longer, which would move every offset.
        answer, text = answer.lower(), text.lower()
    start = -1
    while (start := text.find(answer, start + 1)) >= 0:
        end = start + len(answer)
        before, after = text[max(start - 2, 0) : start][::-1], text[end : end + 2]
        if not any(side[:1].isalnum() or (side[:1] in ".," and side[1:].isdigit()) for side in (before, after)):
            yield start, end
