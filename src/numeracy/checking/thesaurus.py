"""Everyday words for the things that tables list. They count only for a word that matches no label in a plainer way."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache

from numeracy.modeling.text_labels import LabelIndex, stem

# Commas part the groups. A word may be in several, and `~` joins a phrase, which a text may use for a label.
_GROUPS = """
revenue sales takings receipts billings proceeds grossed income intake, profit earnings surplus gain,
cost expense spend spent outgoings outlay budget invested bill billed invoice paid, bill charge owed due amount payment,
price cost fare fee tariff charge charged fetched, fee tuition dues subscription, fine penalty fee, cash bank liquidity,
debt borrowings owe owed leverage liabilities, interest borrowing financing finance, receivables debtors owed,
payables creditors suppliers vendors, inventory stock stockpile, property plant equipment fixed ppe,
equity book~value net~worth, tax vat duty levy taxman, depreciation amortization amortisation,
acquisition takeover deal merger, dividend distribution payout, marketing advertising promotion campaign,
administrative overhead admin, research r&d, capital investment,
salary wage payroll pay remuneration paycheck earner income, bonus incentive commission, pension retirement,
discount coupon voucher rebate markdown saved savings, refund return returned sent~back reimbursed, tip gratuity,
shipping postage delivery freight carriage courier, budget funding funds allocation grant appropriation,
donation gift giving gave contribution raised fundraising donor, savings saved put~aside set~aside put~away tucked,
rent landlord lease housing accommodation apartment, mortgage housing, insurance premium cover,
grocery supermarket food, dining restaurant eating takeaway takeout meal lunch dinner catering food,
transport transportation travel commute commuting transit getting~around, fuel petrol gasoline kerosene diesel gas,
utilities energy electricity power electric, heating gas, entertainment leisure fun recreation hobby,
internet broadband wifi, phone mobile smartphone handset cellphone, clothing clothes apparel garment attire,
health healthcare medical medicine pharmacy, childcare daycare nursery, gym fitness, maintenance repair upkeep,
hotel lodging accommodation stay, flight airfare plane departure air, car vehicle auto automobile,
truck lorry van engine, bike bicycle cycle cycling ride rode cyclist, run ran running jog runner,
swim swam swimming pool, walk hike hiking, laptop notebook, monitor screen display, computer pc desktop, tv television,
device hardware gadget, software app application, server instance machine node host, storage disk, memory ram,
request call query hit, error failure failed fault crash, bug defect issue faulty flaw, latency response delay lag,
uptime availability, downtime outage, median p50, average avg mean typical, maximum max highest top peak deepest,
minimum min lowest, impression view seen shown viewed watched, click tap, conversion signup sign~ups converted purchase,
download install, like reaction, follower fan audience, session visit, open opened,
order purchase transaction sale booking, unit item piece quantity sold shipped bought copies,
booking booked reservation reserved, store shop outlet branch location site restaurant, room bedroom,
factory plant mill facility, output production produced generation generated made manufactured,
harvest crop yield harvested, area size covers land acreage, distance far further covered travelled mileage,
duration time lasted long took, speed pace fast velocity, temperature temp warm hot cold degrees, snow snowfall,
sun sunshine sunny, hydro hydroelectric hydropower dam, solar photovoltaic, wind turbine, nuclear reactor atomic,
emissions co2 carbon pollution, waste rubbish garbage trash, usage use used consumption consumed,
customer client shopper guest patron buyer account, subscriber member customer user membership,
visitor people attendee guest crowd footfall spectator audience turnout, passenger traveller traveler rider people,
student pupil learner enrolled enrollment enrolment children, teacher instructor lecturer educator tutor faculty,
graduate graduated finished completed, doctor physician gp clinician, patient case caseload admission admitted,
staff employee worker team people crew, hire hired recruit recruited joined joiner, tenure years service experience,
resident population household citizen, child children youngster minor kid, senior elderly pensioner retiree,
new signup signed~up joined added acquired, registered signed~up enrolled registration, applicant application applied,
cancelled canceled cancellation churn churned quit left unsubscribed lost, dropped dropout withdrew withdrawn quit,
leaver departure resigned attrition quit left, passed pass succeeded success successful, delayed late overdue delay,
complaint grievance complained, ticket case issue request inquiry enquiry, support help helpdesk,
resolved resolve fixed closed solved handled, rating star rated review score, score mark grade result scored,
satisfied satisfaction happy pleased content csat, support favour favor backed approve approval agree,
oppose against disapprove disagree, undecided unsure, vote ballot voter polled, seat capacity place,
respondent surveyed response sample polled, goal scored netted, draw drew drawn tie tied, conceded against allowed,
wait queue waiting, loan lent borrowed checkout borrowing, book title volume, film movie, song track,
event show performance concert, class course lesson section, accident crash collision incident, crime offence offense,
theft stolen burglary, birth born, adopted adoption rehomed, dog puppy, cat kitten, calorie burned burnt, sleep slept,
sugar sweet, sodium salt, carbohydrate carbs, drink beverage, online web website ecommerce e~commerce digital internet,
international overseas abroad foreign export, domestic home local, urban city town, rural countryside,
national nationally nationwide country, actual spent cost paid charged, target goal forecast,
estimate budget budgeted planned quoted approved allocated,
position balance end closing, valuation valued values worth, raised funding, upgrade works renovation refurbishment,
net take~home took~home, country nation, subsidy support aid grant, water sea ocean, beneficiary people served,
occupancy occupied full, vacancy vacant empty, wind windy windiest gust,
consulting professional advisory, recurring subscription, returning repeat existing loyal, entrant entry registered,
sponsor backer, venue hall, fridge refrigerator, oven cooker stove, lighting lamp, sofa couch, corn maize,
personnel wage payroll labour labor, admission ticket entry, fleet vehicle, paediatrics pediatrics children,
quota target goal, parameter params size, accuracy accurate correct, fg shooting,
3pt three downtown long~range, ft charity~stripe, assist set~up,
ga goal conceded letting allowed, gf goal scored netted, d draw drew drawn tie tied,
job role position post vacancy opening headcount payroll, layoff laid~off redundancy redundant job,
airline carrier, destination route city, rescued saved survivor rescuer, poverty poor, doctorate doctoral phd,
inflation price cpi, restructuring reorganisation reorganization, plant factory site, shut closed closure,
subtotal before~tax pretax, balance owed owe outstanding due remaining, arrears behind overdue owed,
elevation ascent climb climbed altitude, possession ball, fan supporter spectator crowd attendance,
mentored supervised advised, home house household property dwelling apartment flat, hospitalised hospital admitted,
discontinued stopped withdrew dropout dropped~out, placebo control, drug treatment medication, cancer tumour neoplasm,
heart cardiac cardiovascular, murder homicide killing, emergency rescue, late delayed slipped behind,
completed complete done finished, retention retained stayed come~back, cinema theater theatre screen,
temporary agency contractor, unemployment jobless joblessness, warmed cooled temperature, ice frozen freeze,
merged landed, warranty guarantee covered, range autonomy, price asking listed priced retail, weight heavy weighed,
recycled recycling, voter elector electorate, young younger youth, elderly older senior, reply response answer
"""
# In a box score, a place stands for the shots from it, which have both a long and a short name.
_OF_THE_COURT = dict.fromkeys(("field", "floor"), "fg field goal") | dict.fromkeys(
    ("three", "arc", "deep"), "3pt three"
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_STRENGTH = 0.66  # Enough to name a row, and too little to contradict a number by its column.
_SUFFIX = re.compile(r"(?<=\w{3})(?:ation|ion|ure|ment|ance|ence|ship|ness|er|or|al|ly|y|ean|ian)$")


def _root(term: str) -> str:
    """`Failure` and `failed` have one, and so do `running` and `run`."""
    return re.sub(r"(\w)\1$", r"\1", _SUFFIX.sub("", term))


@lru_cache(1)
def _relatives() -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for group in map(str.split, _GROUPS.split(",")):
        for word in group:
            found[word if "~" in word else stem(word)].update(group)
    return dict(found)


class Labels(LabelIndex):
    """Tries the thesaurus last, so that it never draws a word away from a label that has that word."""

    def __init__(self) -> None:
        super().__init__()
        self._by_root: dict[str, set[str]] = defaultdict(set)
        self._loose: dict[str, dict[str, float]] = {}

    def add(self, text: str, group: object = None) -> int:
        label = super().add(text, group)
        for term in filter(str.isalpha, self.terms[label]):
            self._by_root[_root(term)].add(term)
        return label

    def meanings(self, word: str) -> dict[str, float]:
        if word in _OF_THE_COURT and self.labels_with("fg"):
            return {term: 1.0 for term in map(stem, _OF_THE_COURT[word].split()) if self.labels_with(term)}
        if word.lower() in _WEEKDAYS and self.labels_with(word[:3].lower()):
            return {word[:3].lower(): 1.0}
        if found := super().meanings(word):
            return found
        if word not in self._loose:
            root = _root(stem(word))
            is_telling = len(root) > 3 or word.endswith(("ing", "ed"))  # `Carr` is no relative of `car`.
            terms = (is_telling and self._by_root.get(root)) or map(stem, _relatives().get(stem(word), ()))
            self._loose[word] = {term: _STRENGTH for term in terms if self.labels_with(term)}
        return self._loose[word]

    def spelt_out(self, words: Sequence[str]) -> Iterable[tuple[int, int, str]]:
        yield from super().spelt_out(words)
        for start in range(len(words) - 1):
            others = sorted(_relatives().get("~".join(words[start : start + 2]).lower(), ()))
            yield from ((start, start + 2, word) for word in others if self.labels_with(stem(word)))
