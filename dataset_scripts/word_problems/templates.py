"""Reads the story templates. stories/README.md describes their format."""

import re
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(str(resources.files("numeracy.dataset_scripts.word_problems")))
_DRAWN = re.compile(r"(?P<names>[a-z][a-z0-9 ]*): (?:(?P<low>\S+)\.\.(?P<high>\S+)(?: by (?P<step>\S+))?|fraction)")
_DERIVED = re.compile(r"(?P<names>[a-z][a-z0-9]*) = (?P<formula>.+)")


class Variable(NamedTuple):
    """A number between two formulas, the value of one formula, or else a simple fraction."""

    name: str
    low: str | None
    high: str | None
    step: str | None
    formula: str | None


class Pick(NamedTuple):
    names: list[str]
    options: list[list[str]]  # Each option's forms, such as singular and plural.


class Statement(NamedTuple):
    text: str
    is_optional: bool  # It stands on its own, so it can be moved among its like, or left out.


class Question(NamedTuple):
    text: str
    answer: str  # A formula, or words in double quotes.


@dataclass
class Story:
    name: str
    topic: str
    variables: list[Variable] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    picks: list[Pick] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


@cache
def word_lists() -> dict[str, list[str]]:
    lines = (FOLDER / "words.txt").read_text(encoding="utf-8").splitlines()
    pairs = (line.split(": ", 1) for line in lines if line and not line.startswith("#"))
    return {name: words.split("; ") for name, words in pairs}


@cache
def all_stories() -> list[Story]:
    return [story for path in sorted(FOLDER.glob("stories/*.txt")) for story in read_stories(path)]


def read_stories(path: Path) -> list[Story]:
    stories: list[Story] = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        keyword, _, rest = line.strip().partition(" ")
        try:
            if keyword == "story":
                stories.append(Story(f"{path.stem}/{rest}", path.stem))
            elif keyword not in ("", "#"):
                _add(stories[-1], keyword, rest)
        except (ValueError, LookupError) as error:
            raise ValueError(f"{path.name}, line {number} is not a template line: {line}") from error
    return stories


def _add(story: Story, keyword: str, rest: str) -> None:
    if keyword == "let" and (found := _DRAWN.fullmatch(rest) or _DERIVED.fullmatch(rest)):
        parts = [found.groupdict().get(key) for key in Variable._fields[1:]]
        story.variables += [Variable(name, *parts) for name in found["names"].split()]
    elif keyword == "need":
        story.conditions.append(rest)
    elif keyword == "pick":
        names, listed = rest.split(": ", 1)
        options = [
            word for item in listed.split("; ") for word in (word_lists()[item[1:]] if item[0] == "@" else [item])
        ]
        story.picks.append(Pick(names.split(), [option.split("/") for option in options]))
    elif keyword in ("say", "fact"):
        story.statements.append(Statement(rest, keyword == "fact"))
    elif keyword == "ask":
        story.questions.append(Question(*rest.rsplit(" = ", 1)))
    else:
        raise ValueError(keyword)
