"""Words that rule each other out. A text about `trains` does not quote a figure for `flights`."""

from collections import defaultdict
from functools import lru_cache

from numeracy.modeling.text_labels import stem

# Commas part the sets, and slashes the things in a set. The words between two slashes may mean one thing.
# These pairs divide a whole between them.
_OPPOSITES = """men man male / women woman female, boys / girls, passed / failed, imports / exports, urban / rural,
domestic / international overseas abroad, owners homeowners / renters tenants, present attendance / absent absence,
employed / unemployed, occupied / vacant empty, inflow / outflow, public / private, indoor / outdoor,
accuracy / error"""
_ALTERNATIVES = """revenue sales turnover / profit earnings / debt borrowings / goodwill / inventory / receivables /
payables / dividend / buyback repurchased repurchase / depreciation / ebitda / backlog / deposits / capex,
dividend / interest,
research / marketing advertising / administrative admin / distribution shipping postage delivery freight / insurance /
legal / training / travel / rent lease / tax vat / utilities electricity / groceries / maintenance,
hardware / software / services, gross / net, assets / liabilities / equity, cancelled canceled / returned refunded,
new / returning repeat, desktop / mobile / tablet, mean average / median, minimum / maximum,
north northern / south southern, east eastern / west western, coastal coast / inland,
morning / afternoon / evening, weekday / weekend, spring / summer / autumn / winter,
died dead deaths killed fatalities lives / injured hurt wounded injuries treated / missing / evacuated displaced /
arrested, deaths died / admissions admitted hospitalised hospitalized / cases infections,
damaged / destroyed collapsed, support favour favor agree approve / oppose disagree disapprove,
teachers faculty / parents / students pupils, doctors physicians / nurses nursing / patients,
tourists / residents inhabitants / employees workers staff, police / firefighters, adults / children kids,
train rail / flight plane / bus / ferry / tram / bicycle bike, cars / trucks lorries / motorcycles,
fat / sugar / protein / fibre fiber / sodium salt / calcium / iron / cholesterol / caffeine / moisture,
rain rainfall / snow snowfall / sunshine / humidity / wind, coal / gas / oil / nuclear / solar / hydro / wind,
nitrogen / phosphorus, gold / silver / bronze, wheat / maize corn / barley / rice / soybeans,
maths math mathematics / english / science / history / geography / music / athletics sports / library,
rebounds boards / assists / steals / blocks / turnovers / fouls / points,
passing / rushing / receiving, stroke / dementia / cancer / diabetes, hdl / ldl, systolic / diastolic,
nausea / headache / fatigue / fever / dizziness / rash,
gf scored / ga conceded, opened / closed, bedroom / bathroom, length / width / depth, upload / download, cpu / memory
/ disk"""


@lru_cache(2)
def _others(sets: str) -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = defaultdict(frozenset)
    for each in sets.split(","):
        sides = [frozenset(map(stem, side.split())) for side in each.split("/")]
        for side in sides:
            for term in side:
                found[term] |= frozenset().union(*sides) - side
    return dict(found)


def opposites_of(term: str) -> frozenset[str]:
    return _others(_OPPOSITES).get(term, frozenset())


def alternatives_to(term: str) -> frozenset[str]:
    """Its opposites too."""
    return _others(_ALTERNATIVES).get(term, frozenset()) | opposites_of(term)
