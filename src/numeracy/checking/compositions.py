"""Calculations of several steps, put together from three choices: which rows, which measure, and which comparison.

So `the top two's share`, `A's margin against B's` and `the change in cost per click` need no rule of their own.
"""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain, permutations

from numeracy.checking import wording
from numeracy.checking.binding import Binding
from numeracy.checking.changes import between, changes_of
from numeracy.checking.facts import Series, facts_in
from numeracy.checking.lines import ALL_PERIODS, FEW, Line, Reading, levels, undated
from numeracy.checking.selection import Group, Selection, joined
from numeracy.derivations.operations import AGGREGATES, DIFFERENCE, PRODUCT, RISE, SHARE
from numeracy.modeling.expressions import Literal, evaluate, node
from numeracy.modeling.text_numbers import parse_number
from numeracy.modeling.text_periods import Period

_ALL = Group("all rows", frozenset())
_MOST_ROWS = 200  # Of a sum of products.
_FROM_TO = re.compile(r"(?i)\bfrom .{1,60} to ")
_PER_MANY = re.compile(r"(?i)\b(?:per|every) (1[0,]{1,7}0)\b")
_Measure = Callable[[Group], Line | None]


def compositions(binding: Binding, selection: Selection) -> Iterator[Reading]:
    """The likeliest first."""
    if binding.statement.mention.form != "year":
        composer = _Composer(binding, selection)
        found = composer.levels() if binding.statement.kind == "level" else composer.changes()
        yield from filter(selection.has_its_divisor, found)


def _combined(part: Line | None, relation: str, whole: Line | None) -> Line | None:
    return part._replace(whole=whole, relation=relation, is_plain=False) if part and whole else None


def _total(group: Sequence[Series]) -> Line:
    return Line("", facts_in(group), "total", is_plain=False)


class _Composer:
    def __init__(self, binding: Binding, selection: Selection) -> None:
        self._binding, self._selection, self._facts = binding, selection, binding.facts
        statement = self._statement = binding.statement
        self._own = f"{statement.head} {statement.tail}"
        self._is_a_share = statement.kind == "points" or (statement.kind == "level" and statement.is_percentage)
        self._is_a_rate = bool(wording.PER.search(self._own) or wording.RATED.search(self._own))
        opposite = wording.REST.search(self._own) or wording.OPPOSITE.search(self._own)
        self._is_opposite = bool(selection.opposites or (opposite and not self._facts.labels.meanings(opposite[0])))
        self._is_net = bool(wording.REMAINDER.search(self._own) or wording.NET_OF.search(self._own))

    def levels(self) -> Iterator[Reading]:
        for line in self._lines():
            for reading in self._levels(line):
                if self._is_a_share and self._is_opposite and "%" in (reading.unit, reading.like.unit):
                    whole = reading._replace(expression=Literal(Fraction(100)))
                    yield Reading.of(DIFFERENCE, reading, whole, "%")
                if line.relation == "per" and (many := _PER_MANY.search(self._own)):
                    count = int(many[1].replace(",", ""))
                    yield reading._replace(expression=node("*", reading.expression, count), value=reading.value * count)
                elif reading.unit == "%" if self._is_a_share else self._binding.fits(reading.like):
                    yield from [reading] * (not reading.is_quote)
        if self._is_a_share:
            yield from self._shares_of_a_change() if wording.CHANGE.search(self._statement.tail) else ()
            return
        is_a_step = len(self._selection.groups) == 2 and _FROM_TO.search(self._own)
        if is_a_step or wording.GAP.search(self._statement.clause):
            yield from (each._replace(is_change=False, value=abs(each.value)) for each in self._gaps())
        yield from () if wording.EACH.match(self._statement.head) else self._values()

    def changes(self) -> Iterator[Reading]:
        if self._statement.is_comparison or self._statement.kind == "times":
            yield from (each.loosely() for each in self._gaps())
        for line in () if self._selection.rivals else self._lines():
            yield from list(changes_of(line, self._binding))[:3]
            if self._statement.is_comparison and len(self._statement.periods) == 2:  # `5 more in 2024 than in 2023`
                ends = (self._change(line, each) for each in sorted(self._statement.periods))
                yield from self._apart(*ends)

    def _levels(self, line: Line) -> list[Reading]:
        """Without a period, the sum of all may be meant, or the latest alone."""
        statement = self._statement
        if statement.periods or statement.when or statement.role in ("from", "versus") or len(line.periods()) < 2:
            return levels(line, self._binding)[:3]
        whole, latest = line.at(ALL_PERIODS), line.at(None)[:2]
        return [each.loosely() for each in (latest + whole if line.periods()[0].depth == 1 else whole + latest)]

    # Which rows.

    @cached_property
    def _subjects(self) -> list[Group]:
        groups, listed = self._selection.groups, self._selection.listed
        if ranked := self._ranked():
            return ranked
        if self._selection.excluded:
            return [self._rest(joined(self._selection.excluded))]
        subjects = [joined(listed)] if listed else [*groups[:2], *[joined(groups)] * (len(groups) > 1)]
        # A named row that lacks the named columns is of another table, and only happens to share a word.
        columns = {*self._selection.columns}
        return [each for each in subjects if not columns or columns & {*self._columns_of(each)}] or [_ALL]

    def _rest(self, group: Group) -> Group:
        keys = {each.row_key for each in self._facts.series if not (each.is_prose or each.is_total)}
        return Group(f"all but {group.name}", frozenset(keys - group.keys))

    def _ranked(self) -> list[Group]:
        """`The two largest`, by each column that may be meant."""
        found = wording.FIRST_FEW.search(self._statement.clause)
        count = found and parse_number(found["count"] or found["after"])
        if not (found and count):
            return []
        sign, groups = 1 if re.search(rf"(?i)bottom|worst|{wording.LOWEST}", found[0]) else -1, []
        for key in self._amounts(self._columns_of(_ALL))[:3]:
            rows = (each for each in self._facts.by_column[key] if not each.is_total)
            sizes = {
                each.row_key: own[0].value for each in rows for own in [levels(_total([each]), self._binding)] if own
            }
            groups.append(Group(found[0], frozenset(sorted(sizes, key=lambda row: sign * sizes[row])[: int(count)])))
        return list(dict.fromkeys(groups))

    def _cells(self, keys: Sequence[Hashable], group: Group) -> list[Series]:
        column = [each for key in keys for each in self._facts.by_column[key]]
        if group is _ALL:
            return [each for each in column if not each.is_total] or column
        return [each for each in column if each.row_key in group.keys]

    def _block(self, keys: Sequence[Hashable], group: Group, combine: str = "total") -> Line | None:
        cells = self._cells(keys, group)
        title = "The average" if combine == "mean" else "The total"
        return Line(f"{title} of {group.name}", facts_in(cells), combine, is_plain=False) if cells else None

    # Which measure.

    def _columns_of(self, group: Group) -> list[Hashable]:
        """The named ones first."""
        own = (
            each for each in self._facts.series if each.kind == "level" and not (each.is_prose or each.facts[0].is_year)
        )
        keys = dict.fromkeys(each.column_key for each in own if group is _ALL or each.row_key in group.keys)
        return list(dict.fromkeys([*(key for key in self._selection.columns if key in keys), *keys]))[: 2 * FEW]

    def _amounts(self, keys: Sequence[Hashable]) -> list[Hashable]:
        """The named columns, or else any."""
        return [key for key in keys if key in self._selection.columns] or list(keys[:FEW])

    def _measures(self, group: Group) -> Iterator[_Measure]:
        keys = self._columns_of(group)
        amounts, named = self._amounts(keys), [key for key in keys if key in self._selection.columns]
        # A pair has as many of the named columns as it can.
        pairs = sorted(permutations(keys[:FEW], 2), key=lambda pair: -len({*pair} & {*named}))
        pairs = [pair for pair in pairs if len({*pair} & {*named}) >= min(len(named), 1 + (not self._is_opposite))]

        def related(relation: str, part: Sequence[Hashable], whole: Sequence[Hashable]) -> _Measure:
            return lambda rows: _combined(self._block(part, rows), relation, self._block(whole, rows))

        if self._is_a_share:
            is_a_ratio = self._statement.kind == "level" or len(named) > 1 or wording.A_RATIO.search(self._own)
            if wording.WHOLE.search(self._own) and named and all(map(self._is_in_percent, named)):
                # The overall rate is that of the totals, and not the mean of the rows' rates.
                counts = [key for key in keys[:FEW] if not self._is_in_percent(key)]
                yield from (related("share", [one], [other]) for other, one in permutations(counts, 2))
            pairs = pairs if is_a_ratio and not any(map(self._is_in_percent, named)) else []
            yield from (related("share", [one], [other]) for one, other in pairs if len(named) > 1)
            yield from [related("share", named, keys)] * (len(keys) > len(named) > 1)
            for key in amounts if group is not _ALL else ():
                yield partial(self._share, key)
            yield from (related("share", [one], [other]) for one, other in pairs if len(named) < 2)
            yield from (partial(self._block, [key], combine="mean") for key in keys if self._is_in_percent(key))
            return
        combine = "mean" if wording.MEAN.search(self._own) else "total"
        if self._is_a_rate and len(named) > 1:
            yield from (related("per", [one], [other]) for one, other in pairs)
        if len(named) > 1:
            yield partial(self._block, named)
            yield from [related("less", named[:1], named[1:])] * self._is_net
        yield from (partial(self._block, [key], combine=combine) for key in amounts)
        if self._is_a_rate and len(named) < 2:
            yield from (related("per", [one], [other]) for one, other in pairs)
        if len(named) == 1 and wording.INCLUDING.search(self._own):
            yield from (partial(self._block, [*named, key]) for key in keys[1:FEW])
        if self._is_opposite or self._is_net:
            yield from (related("less", [one], [other]) for one, other in pairs)

    def _is_in_percent(self, key: Hashable) -> bool:
        return self._facts.by_column[key][0].facts[0].unit == "%"

    def _share(self, key: Hashable, group: Group) -> Line | None:
        return _combined(self._block([key], group), "share", self._block([key], _ALL))

    def _lines(self) -> Iterator[Line]:
        selection = self._selection
        # Where the words ask for one sum of one column, another figure for it is wrong.
        if selection.listed and not self._is_a_share and wording.AS_ONE.search(self._own):
            keys = self._amounts(self._columns_of(self._subjects[0]))
            is_sum = not (self._is_a_rate or self._is_net or selection.excluded)
            if is_sum and len(keys) == 1 and (line := self._block(keys, self._subjects[0])):
                yield line._replace(is_plain=True)
        groups = selection.groups
        for key in self._amounts(self._columns_of(joined(groups))) if len(groups) > 1 else ():
            yield from self._among([cells for each in groups if (cells := self._cells([key], each))])
        for group in self._subjects:
            yield from self._over_periods(group)
            yield from filter(None, (measure(group) for measure in self._measures(group)))
        named = selection.in_prose
        yield from (Line.of(each, is_plain=False) for each in named[:2] if self._is_a_share and self._is_opposite)
        # What is left of a whole need not name it.
        beside = self._facts.by_row[named[0].row_key][:FEW] if named and self._is_net else []
        wholes = [each for each in beside if each.column_key == named[0].column_key]
        yield from self._among([[each] for each in dict.fromkeys([*named, *wholes])])

    def _over_periods(self, group: Group) -> Iterator[Line]:
        """`May and June together`, or their share of all months."""
        periods = self._statement.periods
        for key in (
            self._amounts(self._columns_of(group)) if len(periods) > 1 and self._statement.kind == "level" else ()
        ):
            facts = facts_in(self._cells([key], group))
            own = [each for each in facts if each.period and any(map(each.period.agrees, periods))]
            whole = Line("", undated(facts), "total") if self._is_a_share else None
            yield from [Line("", undated(own), "total", whole, is_plain=False)] * (len(own) > 1)

    def _among(self, items: list[list[Series]]) -> Iterator[Line]:
        """Between things that are measures themselves, as a statement's rows and the amounts in prose are."""
        if len(items) < 2:
            return
        is_net = self._is_net and not wording.PER.search(self._own)
        relation = "share" if self._is_a_share else "less" if is_net else "per" if self._is_a_rate else ""
        found = []
        for at, item in enumerate(items if len(items) > 2 and relation in ("share", "less") else ()):
            others = _total([each for other in items[:at] + items[at + 1 :] for each in other])
            found.append((others, _total(item)) if relation == "share" else (_total(item), others))
        found += [(_total(one), _total(other)) for one, other in permutations(items[:FEW], 2) if relation]
        yield from filter(None, (_combined(part, relation, whole) for part, whole in found))
        if not self._is_a_share and items[0][0].is_prose:
            alike = [each for item in items for each in item if self._binding.fits(each.facts[0])]
            yield from [_total(alike)] * (len(alike) > 1)

    def _values(self) -> Iterator[Reading]:
        """What quantities at their prices come to."""
        for group in dict.fromkeys([*self._subjects, _ALL]):
            keys = self._columns_of(group)
            prices = [key for key in keys if wording.PRICE.search(self._heading(key))]
            for price, count in ((price, key) for price in prices[:2] for key in keys[:FEW] if key not in prices):
                counts = {each.cell.row: each for each in facts_in(self._cells([count], group)) if not each.unit}
                pairs = [
                    (each, counts[each.cell.row])
                    for each in facts_in(self._cells([price], group))
                    if each.cell.row in counts
                ]
                terms = [
                    PRODUCT.build(*(Literal(each.value, each.slot) for each in pair))
                    for pair in pairs[: _MOST_ROWS + 1]
                ]
                if 0 < len(terms) <= _MOST_ROWS and self._binding.fits(pairs[0][0]):
                    total = AGGREGATES["total"](*terms) if len(terms) > 1 else terms[0]
                    yield Reading("", total, evaluate(total) * pairs[0][1].scale, pairs[0][0], is_plain=False)

    def _heading(self, key: Hashable) -> str:
        return " ".join(self._facts.labels.texts[label] for label in self._facts.by_column[key][0].columns)

    # Which comparison.

    def _gaps(self) -> Iterator[Reading]:
        """Between the subject and what it is set against: in a measure, or in how much that changed."""
        groups, listed = self._selection.groups, self._selection.listed
        columns, rows = self._selection.columns, groups[0] if groups else _ALL
        if len(columns) == 2 and len(groups) < 2:
            yield from self._between(*(self._block([key], rows) for key in columns))
        if not groups:
            return
        is_against_the_rest = len(groups) == max(len(listed), 1) and wording.REST.search(self._statement.tail)
        first = joined(listed) if listed and (len(groups) > len(listed) or is_against_the_rest) else groups[0]
        others = [each for each in groups if not each.keys <= first.keys]
        second = self._rest(first) if is_against_the_rest else joined(others)
        keys = self._amounts(self._columns_of(first))
        moves = (self._apart(*(self._change(self._block([key], each)) for each in (second, first))) for key in keys)
        yield from chain.from_iterable(moves) if wording.MOVED.search(self._statement.head) else ()
        for measure in self._measures(first):
            yield from self._between(measure(first), measure(second))

    def _between(self, one: Line | None, other: Line | None) -> Iterator[Reading]:
        if one and other:
            for end in filter(self._has_its_kind, self._levels(one)):
                yield from (each for start in other.at(end.period)[:1] for each in self._apart(start, end))

    def _has_its_kind(self, reading: Reading) -> bool:
        return self._statement.kind != "points" or "%" in (reading.unit, reading.like.unit)

    def _change(self, line: Line | None, end: Period | None = None) -> Reading | None:
        """In percent if the statement is in points. It ends in `end`, or else spans the statement's periods."""
        if line is None:
            return None
        periods = line.periods()
        named = [each for each in periods if any(map(each.agrees, [end] if end else self._statement.periods))]
        span = named if len(named) > 1 else [each for each in periods if each <= named[0]][-2:] if named else periods
        ends = [reading for period in span[:1] + span[1:][-1:] for reading in line.at(period)[:1]]
        if len(ends) < 2 or not ends[0].value:
            return None
        operation, unit = (RISE, "%") if self._statement.kind == "points" else (DIFFERENCE, "")
        return Reading.of(operation, ends[0], ends[1], unit)

    def _apart(self, start: Reading | None, end: Reading | None) -> Iterator[Reading]:
        if start and end:
            yield from (each.loosely() for each in between(start, end, "", self._binding))

    def _shares_of_a_change(self) -> Iterator[Reading]:
        for group in self._subjects:
            for key in self._amounts(self._columns_of(group)):
                part, whole = (self._change(self._block([key], each)) for each in (group, _ALL))
                if part and whole and whole.value:
                    yield Reading.of(SHARE, whole, part, "%")
