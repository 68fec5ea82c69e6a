"""Tells a story once: which of its sentences appear, in what order, and with which question."""

import random
import re
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from numeracy.dataset_scripts.word_problems.casting import SLOT, Cast, choose, tidy
from numeracy.dataset_scripts.word_problems.templates import Question, Statement, Story, word_lists
from numeracy.modeling.expressions import evaluate, parse, rounded, write
from numeracy.modeling.programs import UNANSWERABLE

# The chances that an unneeded fact stays, that an aside is added, and that the last fact moves into the question.
_SPARE_FACT, _ASIDE, _CONDITION = 0.5, 0.12, 0.2
_UNPUNCTUATED = 0.06
_STARTS_CLAUSE = re.compile(r"\{|(?:The|An?|Each|Every|There|It|One|We|You|They|My|Our) ")
_PLAIN_QUESTION = re.compile(r"(?:How|What) [^.?,]*\?")


class Told(NamedTuple):
    context: str
    question: str
    answer: str
    expression: str  # Empty where the answer is words.


def tell(story: Story, question: Question, rng: random.Random, *, withhold: bool = False) -> Told:
    """With `withhold`, a number that the answer needs is left vague, where the story allows."""
    cast = Cast(story, rng)
    asked = choose(question.text, rng)
    statements = [each._replace(text=choose(each.text, rng)) for each in story.statements]
    if question.answer.startswith('"'):
        answer, expression, result = cast.fill(question.answer.strip('"')), "", None
        needed = {*cast.values, *_slots(question.answer)}
    else:
        tree = parse(question.answer, cast.values)
        result = evaluate(tree)
        answer, expression = format(rounded(result), "f"), write(tree)
        needed = set(re.findall(r"[a-z][a-z0-9]*", question.answer)) & cast.values.keys()

    kept = _arranged([each for each in statements if _belongs(each, story, cast, needed, result, rng)], rng)
    sentences = [each.text for each in kept]
    if (
        len(kept) > 1
        and kept[-1].is_optional
        and _slots(kept[-1].text) & needed
        and rng.random() < _CONDITION
        and (merged := _as_condition(sentences[-1], asked, rng))
    ):
        asked = merged
        sentences.pop()
    if sentences and rng.random() < _ASIDE:
        aside = choose(rng.choice(word_lists()["asides"]), rng).replace("#", str(rng.randint(2, 60)))
        sentences.insert(rng.choice([0, len(sentences)]), aside.replace("@", str(rng.randint(1950, 2030))))

    # Where numbers are derived from each other, those that remain may still give the answer.
    can_withhold = expression and needed and not any(variable.formula for variable in story.variables)
    unknown = rng.choice(sorted(needed)) if withhold and can_withhold else None
    if unknown is not None:
        answer, expression = UNANSWERABLE, ""
    context, asked = (tidy(cast.fill(text, unknown)) for text in (" ".join(sentences), asked))
    if rng.random() < _UNPUNCTUATED:
        context, asked = context.removesuffix("."), asked.rstrip(".?")
    return Told(context, asked, answer, expression)


def _slots(text: str) -> set[str]:
    return {slot["name"] for slot in SLOT.finditer(text)}


def _belongs(
    statement: Statement, story: Story, cast: Cast, needed: set[str], result: Fraction | None, rng: random.Random
) -> bool:
    shown = _slots(statement.text)
    if not statement.is_optional or shown & needed:
        return True
    # A spare fact must not give the answer away, or open a second way to it.
    derived = {variable.name for variable in story.variables if variable.formula}
    tells = any(name in derived or cast.values.get(name, "") == result for name in shown)
    return not tells and rng.random() < _SPARE_FACT


def _arranged(statements: list[Statement], rng: random.Random) -> list[Statement]:
    arranged = []
    for is_optional, group in groupby(statements, lambda statement: statement.is_optional):
        run = list(group)
        arranged += rng.sample(run, len(run)) if is_optional else run
    return arranged


def _as_condition(fact: str, question: str, rng: random.Random) -> str | None:
    fact, question = fact.strip(), question.strip()
    if not (_STARTS_CLAUSE.match(fact) and _PLAIN_QUESTION.fullmatch(question)) or ". " in fact or " if " in question:
        return None
    clause = fact[0].lower() + fact[1:].removesuffix(".")
    if rng.random() < 0.7:
        return f"If {clause}, {question[0].lower()}{question[1:]}"
    return f"{question[:-1]} if {clause}?"
