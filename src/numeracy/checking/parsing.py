"""Reads a text into statements: it divides a sentence's words among its numbers, and carries the subject on."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from numeracy.checking import wording
from numeracy.checking.dating import Dater
from numeracy.checking.directions import read_direction
from numeracy.checking.intervals import per_after
from numeracy.checking.mentions import CITATION, HEDGE, Mention, Vocabulary, mentions_in, unit_start_of
from numeracy.checking.owners import give_to_the_object, owner_of
from numeracy.checking.pieces import pieces_of
from numeracy.checking.statements import REACH, Phrase, Statement, texts_in
from numeracy.modeling.text_labels import Word, words_of
from numeracy.modeling.text_periods import Period
from numeracy.modeling.text_units import measure_after

_CLAUSE_END = re.compile(
    r"(?i)[,;:)(—]|\b(?:but|while|whereas|versus|vs|compared|followed|against|instead)\b"
    r"|\b(?:after|before)(?= [a-z]+ing\b)| [-–] (?=\D)(?!\w+ ?[,.])(?![a-z])"
)
_WEAK_END = re.compile(
    r"(?i)\b(?:and|or|that(?= [a-z]+(?:s|ed)\b)|which|as(?= (?:the|its|their) ))\b"
    r"|\b(?:from|to|by|than|up|down|with)\b(?: \w+(?:['’]s)?)? ?\Z|\bat \Z"
    r"|\b(?:for|on|with|at|from) (?:\w+ ){1,4}of \Z|(?<=\btimes )\w+['’]s \Z"
)
_RIVAL = wording.cue("than ahead~of behind above below")
_ADDITION = wording.cue("also including along~with to~go~with")
_PRONOUN = wording.cue(
    r"it its he his she her they their this that~(?:is|was) \Athat the~(?:figure|company|segment|region|team|firm)"
)
_LIST_JOINT = re.compile(r"(?i),? (?:and |versus |vs\.? |compared (?:with|to) )?(?:the )?")
_OPENS_WITH_A_WHOLE = re.compile(r"(?i)\s*(?:(?:out )?of|among) (?:the |its |their |our )?")
_OF_THE = re.compile(r"(?i) (?:out )?of (?:(?:the|its|their|all)(?: \w+['’]s| total)?|\w+(?:['’]s|s['’])) ")
_CHANGE_IN = re.compile(
    rf"(?i) (?:\w+ ){{0,2}}(?:{wording.UP}|{wording.DOWN}|{wording.EITHER_WAY}) (?:in|of|for|at) (?!\d|Q\d)"
)
_IN_A_SUBJECT = re.compile(r"-[a-z]+(?: [a-z]+){1,3} (?:is|are|was|were|costs?|[a-z]+ed)(?: to| at| by)? ")
_OPENS = re.compile(r"(?:There (?:are|were) |Only |Just )?")
_PAIR_JOINT = re.compile(r" ?[-–] ?(?:(?:of|for) ?- ?)?")
_BEFORE_ATTEMPTS = re.compile(r" (?:from |(?!(?:in|on|at|to|for|with|over|and)\b)\w)")
_DEFEAT = wording.cue(r"defeated beat out~?-?~?scor\w+")

# How closely a word belongs to a number. One in its own clause starts at 1, and fades with its distance.
_FADING, _LEAST_OWN = 0.02, 0.7
_OPENING, _OTHER_CLAUSE = 0.55, 0.4  # Before the sentence's first number, and in another number's clause.
_REPLACED_SUBJECT, _IMPLIED_SUBJECT, _IMPLIED_NOUN = 0.65, 0.8, 0.6
_BY_PRONOUN, _EARLIER_SENTENCE = 0.65, 0.2
_FILLER = 0.7  # A factor, for a word such as `total` or `growth`, which a label may have too.
_MOST_WORDS = 50  # On each side.


class _Carried(NamedTuple):
    subject: list[Phrase]
    words: dict[str, float]
    period: Period | None
    is_an_opening: bool = False  # The last sentence had no number.
    is_topic: bool = False  # It had a period too, as `2022 was the turning point` has.


def statements_in(text: str, locale: str, vocabulary: Vocabulary) -> Iterator[Statement]:
    carried, counts_points = _Carried([], {}, None), vocabulary.has_column("points")
    done, headed = 0, None
    for index, (start, end, heading) in enumerate(pieces_of(text)):
        # A paragraph starts afresh, in the period of its heading or of the first sentence.
        if text.count("\n", done, start) > 1:
            carried = carried._replace(period=headed)
        sentence = _Sentence(heading + text[start:end], locale, vocabulary, carried, len(heading))
        statements = sentence.statements(start - len(heading), index, counts_points=counts_points)
        yield from statements
        carried = carried if heading else sentence.carried(statements)
        done, headed = end, carried.period if index == 0 or text.startswith("#", start) else headed


class _Sentence:
    def __init__(self, text: str, locale: str, vocabulary: Vocabulary, earlier: _Carried, start: int) -> None:
        """Numbers before `start` are in a heading that was put in front."""
        self._text, self._earlier, self._vocabulary = text, earlier, vocabulary
        mentions, self._periods = mentions_in(text, locale, vocabulary)
        self._mentions = [each for each in mentions if each.number.start >= start]
        self._dater = Dater(text, self._periods, earlier.period)
        spans = [(each.number.start, each.number.end) for each in self._mentions]
        blanked = list(text)
        others = [(each.start, each.end) for each in self._periods] + [each.span() for each in CITATION.finditer(text)]
        for start, end in spans + others:
            blanked[start:end] = "·" * (end - start)
        self._words = words_of("".join(blanked))
        self._starts = [word.start for word in self._words]
        self._borders = [0, *(self._border(end, start) for (_, end), (start, _) in pairwise(spans)), len(text)]
        # The `he` of `Ann's coach said he ...` is not from an earlier sentence.
        pronoun = _PRONOUN.search(text, 0, 80)
        before = (
            [word for word in self._between(0, pronoun.start()) if word.start or pronoun.start() > 12]
            if pronoun
            else []
        )
        self._refers_back = pronoun is not None and not any(wording.is_capitalised(word.text) for word in before)

    def statements(self, offset: int, index: int, *, counts_points: bool) -> list[Statement]:
        statements: list[Statement] = []
        for place, mention in enumerate(self._mentions):
            statement, previous = self._statement(place, mention, offset, index), statements[-1] if statements else None
            if previous and statement.complement and _CHANGE_IN.match(statement.tail):
                statement.subject = statement.complement  # `on a 9% rise in revenue`
            if previous and statement.head == "(" and (_RIVAL.search(previous.tail) or previous.kind == "times"):
                statement.subject = previous.complement[-1:]  # `5 more than Spain (48)`
            if (
                previous
                and not statement.subject
                and previous.complement
                and _IN_A_SUBJECT.fullmatch(previous.tail + statement.head)
            ):
                statement.subject = (
                    previous.subject * previous.has_own_subject + previous.complement
                )  # `The 30-year rate was 7%`
                statement.words = dict.fromkeys(texts_in(statement.subject), _IMPLIED_SUBJECT)
            # `Two reps sold more` is not about the last sentence's rep. An item of a list is about its heading.
            opens = not previous and statement.complement and _OPENS.fullmatch(statement.head) and not self._refers_back
            if not (statement.subject or opens):
                statement.subject, statement.has_own_subject = (previous or self._earlier).subject, False
            statement.owner = owner_of(statement, previous)
            self._weigh(statement, previous)
            give_to_the_object(statement)
            read_direction(statement, previous, counts_points=counts_points)
            statements.append(statement)
        self._number_lists(statements)
        for first, second in pairwise(statements):
            if _PAIR_JOINT.fullmatch(self._text, first.mention.number.end, second.mention.number.start):
                self._read_pair(first, second)
        for previous, statement in zip([None, *statements], statements, strict=False):
            if statement.is_dated:
                self._dater.date(statement, previous)
                if self._earlier.is_topic and statement.periods and statement.kind == "level":
                    statement.is_period_stated = True
        return statements

    def carried(self, statements: Sequence[Statement]) -> _Carried:
        subject = statements[0].subject if statements else self._phrases(0, REACH)[:3]
        fading = 1 if self._refers_back else 0.6
        words = [(word, weight * fading) for word, weight in self._earlier.words.items() if weight > 0.3][-20:]
        # The `its` after `Ours beats the baseline by 5` is Ours.
        subject = subject[:1] if statements and statements[0].is_comparison else subject
        is_topic = len(self._periods) == 1 and not statements and self._dater.carried() == self._periods[0].period
        words += dict.fromkeys(texts_in(subject), 1.0).items()
        return _Carried(subject, dict(words), self._dater.carried(), not statements, is_topic)

    def _border(self, start: int, end: int) -> int:
        """Where the words of one number give way to those of the next."""
        found = _CLAUSE_END.search(self._text, start, end) or _WEAK_END.search(self._text, start, end)
        return found.start() if found else end

    def _statement(self, place: int, mention: Mention, offset: int, index: int) -> Statement:
        text, number = self._text, mention.number
        start = max(self._borders[place], number.start - REACH)
        end = min(self._borders[place + 1], number.end + REACH)
        hedge = HEDGE.search(text, max(start, number.start - 40), number.start)
        head_end = hedge.start() if hedge else number.start
        if place == len(self._mentions) - 1 and (last := _CLAUSE_END.search(text, number.end, end)):
            end = last.start()
        unit_start = unit_start_of(number, text)
        return Statement(
            mention,
            offset,
            index,
            start,
            head=text[start:head_end].rstrip("*_"),
            tail=text[number.end : end].lstrip("*_"),
            clause=f"{text[max(number.start - 200, 0) : number.start]} {text[number.end : number.end + 120]}",
            subject=self._phrases(start, head_end),
            complement=self._phrases(number.end, end),
            measure=measure_after(text, unit_start),
            neighbours=[each for each in self._mentions[max(place - 3, 0) : place + 4] if each is not mention],
            per=per_after(text[unit_start:end]),
        )

    def _between(self, start: int, end: int) -> list[Word]:
        words = self._words[bisect_left(self._starts, start) : bisect_left(self._starts, end)]
        return [word for word in words if not wording.is_filler(word.text)]

    def _phrases(self, start: int, end: int) -> list[Phrase]:
        phrases: list[Phrase] = []
        for word in self._between(start, end):
            if phrases and self._goes_on(phrases[-1][-1], word):
                phrases[-1].append(word)
            else:
                phrases.append([word])
        return phrases

    def _goes_on(self, last: Word, word: Word) -> bool:
        """A verb ends a phrase, but `Diluted` starts one."""
        is_next = self._text[last.end : word.start].strip("*_") in (" ", "-", " - ", "/")
        return (
            is_next
            and not wording.is_verb(word.text)
            and (not wording.is_verb(last.text) or wording.is_capitalised(last.text))
        )

    def _weigh(self, statement: Statement, previous: Statement | None) -> None:
        if previous and previous.mention.low < 100 and _OF_THE.fullmatch(statement.head or previous.tail):
            # In `a third of the 900 units broke`, the 900 is the whole, and what is said of it is the third's.
            previous.words |= dict.fromkeys(texts_in(statement.complement), _IMPLIED_SUBJECT)
            words = [*texts_in(statement.complement)]
            last = next((at for at, word in enumerate(words) if word.endswith("s")), len(words))
            statement.words = dict.fromkeys([*words[: last + 1], "total"], 1.0)
            statement.subject, statement.clause, statement.is_unclear = [], "total", True
            return
        # In `Of 240 patients, 27 had side effects`, the other clauses are about parts of it.
        is_the_whole = not previous and len(self._mentions) > 1 and _OPENS_WITH_A_WHOLE.fullmatch(statement.head)
        placed = (each for each in self._by_position(statement) if not is_the_whole or each[1] >= _LEAST_OWN)
        for text, weight in (*placed, *self._implied(statement, previous)):
            own = weight * (_FILLER if wording.is_filler(text) else 1)
            statement.words[text] = max(statement.words.get(text, 0), own)

    def _by_position(self, statement: Statement) -> Iterator[tuple[str, float]]:
        number, first = statement.mention.number, self._mentions[0].number
        contrasts = [*wording.CONTRAST.finditer(self._text, statement.head_start, number.start)]
        bounds = number.end, number.end + len(statement.tail)
        rival = _RIVAL.search(self._text, *bounds) or _ADDITION.search(self._text, *bounds)
        start = contrasts[-1].start() if contrasts else statement.head_start
        end = rival.start() if rival else number.end + len(statement.tail)
        index = bisect_left(self._starts, number.start)
        for side in (self._words[max(index - _MOST_WORDS, 0) : index][::-1], self._words[index : index + _MOST_WORDS]):
            for distance, word in enumerate(side):
                other = _OPENING if word.start < first.start else _OTHER_CLAUSE
                yield word.text, max(1 - _FADING * distance, _LEAST_OWN) if start <= word.start < end else other

    def _implied(self, statement: Statement, previous: Statement | None) -> Iterator[tuple[str, float]]:
        yield from (
            (name, _LEAST_OWN)
            for name in statement.owner
            if previous and statement.owner == previous.owner and not statement.role
        )
        # A sentence without a number, as `Friday was rough` is, says what the next one is about.
        is_led_to = self._earlier.is_an_opening and not statement.owner
        factor = _BY_PRONOUN if self._refers_back or is_led_to else _EARLIER_SENTENCE
        # A name of its own replaces those of earlier sentences.
        own = self._between(0, min(statement.mention.number.start, REACH))
        has_a_name = not self._refers_back and any(word.start and wording.is_capitalised(word.text) for word in own)
        earlier = self._earlier.words.items()
        yield from (
            (text, weight * factor) for text, weight in earlier if not (has_a_name and wording.is_capitalised(text))
        )
        if previous is None:
            yield from (
                (text, _IMPLIED_SUBJECT) for text in texts_in(statement.subject) if not statement.has_own_subject
            )
            return
        if statement.head == "(":
            yield from ((text, 1.0) for text in texts_in(statement.subject) if statement.has_own_subject)
        # `Ann scored 20 points and took 5 rebounds`: the subject goes on, unless a closer word replaces it.
        factor = _REPLACED_SUBJECT if statement.has_own_noun else 1
        # In `a GDP of 5 and 8 million people`, the GDP is only the 5's.
        is_its_noun = previous.head.endswith(" of ") and statement.head.strip() == "and" and statement.complement
        subject = previous.subject[:-1] if is_its_noun else previous.subject
        yield from ((text, previous.words.get(text, 0) * factor) for text in texts_in(subject))
        if not (statement.complement or statement.has_own_subject):
            yield from ((text, _IMPLIED_NOUN) for text in texts_in(previous.complement[:1]))

    def _number_lists(self, statements: list[Statement]) -> None:
        lists: list[list[Statement]] = []
        for statement in statements:
            start = lists[-1][-1].mention.number.end if lists else 0
            if lists and _LIST_JOINT.fullmatch(self._text, start, statement.mention.number.start):
                lists[-1].append(statement)
            else:
                lists.append([statement])
        for members in lists:
            for index, statement in enumerate(members):
                statement.place = (index, len(members))
            if len(self._periods) < len(members) > 1:
                self._share_out(members)

    def _share_out(self, members: list[Statement]) -> None:
        """In `A and B were 5 and 7`, the second number goes with the second name."""
        nouns = [each for each in members[0].subject if not wording.is_verb(each[-1].text)]
        for start in reversed(range(len(nouns) - len(members) + 1)):
            names = nouns[start : start + len(members)]
            if all(_LIST_JOINT.fullmatch(self._text, one[-1].end, other[0].start) for one, other in pairwise(names)):
                for statement, own in zip(members, names, strict=True):
                    statement.words |= dict.fromkeys(texts_in(names), _OTHER_CLAUSE) | dict.fromkeys(
                        texts_in([own]), 1.0
                    )
                    statement.subject = [each for each in statement.subject if each is own or each not in names]
                return

    def _score_start(self, statement: Statement) -> int:
        """A team's record may stand between a score and its verb: `beat the Otters (18-25) 104-97`."""
        return max(statement.head_start - 60 * statement.head.lstrip().startswith(")"), 0)

    def _read_pair(self, first: Statement, second: Statement) -> None:
        """A team's record `(33-12)`, a score `113-107`, attempts as in `7-15 FG`, or else a range."""
        one, other = first.mention.number, second.mention.number
        if not (one.text.isdigit() and other.text.isdigit()):
            second.is_unclear = True
            return
        first.complement, first.tail, first.kind, second.kind = second.complement, second.tail, "level", "level"
        first.words |= dict.fromkeys(texts_in(second.complement), 1.0)
        is_bracketed = first.head.rstrip().endswith("(") and self._text[other.end : other.end + 2].strip()[:1] == ")"
        if is_bracketed and (before := self._phrases(one.start - 60, one.start)):
            team = before[-1][-2:]
            for each, column in ((first, "wins"), (second, "losses")):
                each.words, each.is_dated = dict.fromkeys([*texts_in([team]), column], 1.0), False
                each.subject, each.complement, each.head, each.tail, each.clause = [team], [], "", "", ""
        elif verbs := [*_DEFEAT.finditer(self._text, self._score_start(first), one.start)]:
            border = verbs[-1].start()
            for each, start, end in ((first, border - 150, border), (second, border, one.start)):
                names = [[word] for word in self._between(start, end) if wording.is_capitalised(word.text)]
                each.words = dict.fromkeys([*texts_in(names), "points"], 1.0)
                each.subject, each.complement = names[-2:], []
        elif (
            (one.value <= other.value or self._vocabulary.has_column("attempted"))
            and second.complement
            and _BEFORE_ATTEMPTS.match(second.tail)
        ):
            for each, column in ((first, "made"), (second, "attempted")):
                own = {
                    word: weight
                    for word, weight in each.words.items()
                    if weight > _IMPLIED_NOUN or wording.is_capitalised(word)
                }
                own = {word: weight for word, weight in own.items() if not word.startswith("point")}
                each.words, each.is_a_count = own | {column: 1.0}, True
        else:
            first.is_unclear = second.is_unclear = True
