"""Whose number it is: the name that is the subject of its clause."""

import re

from numeracy.checking import wording
from numeracy.checking.statements import Statement, texts_in
from numeracy.modeling.text_labels import words_of

_NAME = r"(?P<name>[A-Z][\w.]+(?: [A-Z][\w.]+){0,3})"
_VERB = r"(?!(?:and|or|of|in|at|for|to|with|vs|versus|per|on|than|from|by|the|an?)\b)[a-z]+"
_OPENING = (
    r"[\s,;]*(?:[A-Z\[][^,]{0,30}[,:\]] |and |but |while )?(?:[Tt]he |Its |Their )?(?:[A-Z][a-z]+-)?(?:[a-z]{4,} )?"
)
_AS_THE_SUBJECT = re.compile(rf"{_OPENING}{_NAME}(?:['’]s| (?:{_VERB}))\b")
_LATER = re.compile(rf"\b(?:by|from|was) {_NAME} ?(?:, who\b|['’]s? )")  # `They were led by Ann, who had 20.`
_HELD_TO = re.compile(
    rf"\b(?:held|holding|(?:limit|restrict)(?:ed|ing)|forc(?:ed?|ing)) (?:the )?{_NAME} (?:in)?to (?:\w+ ){{0,2}}\Z"
)


def owner_of(statement: Statement, previous: Statement | None) -> frozenset[str]:
    """It holds for the sentence's next numbers, up to another name or a word such as `while`."""
    if found := _LATER.search(statement.head) or _AS_THE_SUBJECT.match(statement.head):
        return frozenset(word.text for word in words_of(found["name"]))
    is_another = wording.CONTRAST.search(statement.head) or any(
        map(wording.is_capitalised, texts_in(statement.subject))
    )
    return previous.owner if previous and not (statement.has_own_noun and is_another) else frozenset()


def give_to_the_object(statement: Statement) -> None:
    """In `the Hawks held the Jazz to 36%`, the number is the Jazz's."""
    if found := _HELD_TO.search(statement.head):
        names = statement.owner = frozenset(found["name"].split())
        others = {word for word in statement.words if wording.is_capitalised(word)} - names
        statement.words = {word: weight for word, weight in statement.words.items() if word not in others}
        statement.subject = [each for each in statement.subject if each[-1].text in names]
