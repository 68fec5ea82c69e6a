"""The English words that say what kind of number a sentence states.

Each list holds regular expressions with white space between them. `~` stands for a space within one.
"""

import re
from functools import lru_cache


def either(words: str) -> str:
    return "|".join(words.split()).replace("~", " ")


def cue(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?i)\b(?:{either(words)})\b")


# Directions. `Made up` and `is up to` have none.
_PHRASAL_VERBS = either(
    """made make makes making took take takes eats ate adds set signed rang racked chalked used swallowed soaked snapped
    clocked notched ran sped speeds ended wound showed turned"""
).split("|")
_NOT_PHRASAL = "".join(f"(?<!{verb}~)" for verb in _PHRASAL_VERBS)
UP = either(
    rf"""r[io]s(?:e[sn]?|ing) gr[eo]w(?:s|n|ing|th)? increas\w+ {_NOT_PHRASAL}(?!(?<=is~)up~to)up climb\w* jump\w*
    gain\w* surg\w+ soar\w* expan(?:d\w*|sion) widen\w* rais\w+ boost\w* advanc(?:ed|ing) uptick leap\w* lengthen\w+
    recovered spik\w+ swell\w* rebounded added(?!~an?~) doubl\w+ tripl\w+ warmed hiked rallied strengthened
    (?:up)?lift(?!\w) ballooned (?:sky)?rocketed appreciated"""
)
_NOT_DOWNWARD = "".join(f"(?<!{verb}~)" for verb in ("pulled", "hauled", "knocked", "shut", "put", "laid", "turned"))
DOWN = either(
    rf"""drop(?:s|ped|ping)?(?!~out) f[ae]ll(?:s|en|ing)?(?!~(?:asleep|ill)) decreas\w+ declin\w+ {_NOT_DOWNWARD}down
    shr[aiu]nk\w* slip\w* dip(?:s|ped)? sl(?:id|ump)\w* plung\w+ tumbl\w+ contract(?:ed|ion) narrow(?:ed|ing) reduc\w+
    cuts? s[au]nk eased lowered trimmed shed halved cooled shortened weakened plummet\w* slashed shaved dwindled"""
)
EITHER_WAY = either(r"chang\w+ improv\w+ worsen\w* mov(?:ed|e) went deteriorat\w+ shift\w* swung")
_A_SPAN = r"last|past|same|next|fi\w+|(?:\w+[-~])?(?:year|period|quarter|month|week|day|decade)"
MORE = either(
    rf"""higher more greater larger bigger above(?!~sea) longer older heavier taller exceed\w* overs[hp]\w+ overr[au]n
    ahead clear(?=~of) outsold dearer pricier
    over(?=~(?:the|its|their|our|plan|budget|target)\b(?!~(?:{_A_SPAN})))"""
)
LESS = either(
    r"""lower less fewer smaller below shorter younger cheaper lighter short trail\w* behind
    missed(?=~(?:\w+~)?(?:plan|budget|target|quota|goal)) under(?=~(?:the~|its~|their~|our~)?(?:plan|budget|target))"""
)
APART = either(
    r"""better worse faster slower apart differ\w* gap outperform\w* beat\w* lead led outscor\w+ outpac\w+ outgr\w+
    spread sooner quicker (?<=[sy]~)(?:late|early)(?!~\w+s\b) winning~margin margin(?=~(?:over|of~victory))
    (?:won|wins?|winning)(?=~(?:\w+~){0,3}by)
    advantage (?!other|rather)\w{3,}er(?=~than)"""
)

# These say which is better, and that is not always which is larger.
AHEAD = cue(r"beat\w* outperform\w* outscor\w+ leads? led ahead better")
BEHIND = cue(r"trail\w* behind worse")

# Operations.
TOTAL = cue(
    r"""total\w* sum overall combined? together in~all altogether cumulative\w* aggregate across \w{1,20}-?wide
    full[-~]year annual for~the~year so~far to~date"""
)
JOINTLY = cue("combined together both")
AS_ONE = cue(r"combined together altogether between~them in~(?:all|total) add\w*~up totall?ed")
SEVERALLY = cue("each both respectively apiece former latter between(?!~them)")
WHOLE = cue(r"total overall combined aggregate across~all \w{1,20}-wide")
EXCLUDING = cue("exclud\\w+ except (?:apart|aside)~from other~than without besides outside leaving~out not~counting")
MEAN = cue(r"averag\w+ mean avg")
MEDIAN = cue("median")
MARGIN = cue("margins?")
YEARLY = cue(
    r"""compound\w* cagr annuali[sz]ed annually (?:a|per|each)~year(?!~(?:earlier|ago|before)) per~annum
    annual~(?:growth~)?rate"""
)
SHARE = cue(
    r"account\w* ma[kd]\w+~up shares? represent\w* contribut\w+ compris\w+ proportion constitut\w+ t[oa]+k\w*~up"
)
REMAINDER = cue(r"profits? left remain\w* net balance savings surplus difference minus less")
REST = cue(r"not \w+n['’]t rest remain\w* other")
NET_OF = cue(r"after before net~of exclud\w+ without")
OPPOSITE = cue(
    r"""un(?!der|it|i[ovfq]|til)\w{4,} non-?\w{3,} absen\w+ empty vacan\w+ idle miss\w+ on~time succe\w+ fail\w* free
    retain\w* retention surviv\w+ never no"""
)
INCLUDING = cue("includ\\w+ plus counting with~(?:the|his|her|its|their)")
MOVED = re.compile(rf"(?i)\b(?:{UP}|{DOWN}|outgr\w+)\b")
NEGATION = cue(r"not no never \w+n['’]t")
NEXT_IN_RANK = cue(r"next second runner-up nearest closest rivals? anyone any~other won winning title")
GAP = cue("gap lead difference spread advantage")
RATED = cue(r"averag\w+ mean typical\w* price pace speed density yield\w* rate costs?")
A_RATE = cue("rates?")
A_RATIO = cue("rates? margins? shares? ratios? proportion")
EACH = cue("each every")
WORTH = cue("worth valued?")
PRICE = cue("price fare fee rate each per unit~cost")
PER = cue("per each apiece ratio [a-z]{3,20}-to-[a-z]+ every an?~(?:share|unit|head|game|match|night|person|piece)")
# The usual ways to restate an amount for a longer or a shorter time.
IN_A_PERIOD = (
    (cue(r"annual\w* year\w* month\w*"), 12),
    (cue("daily (?:a|per|each)~day (?:a|per|each)~week weekly"), 7),
)
POINTS = re.compile(
    r"(?i)(?:(?: of)? a)?(?:[ -]| - )?(?:(?P<basis>basis[ -]points?|bps?)"
    r"|(?:percentage|percent|%)?[ -]?(?:points?|pts?)|p\.?p\.?|ppts?)(?!\w)"
)

CONTRAST = re.compile(r"(?i);|\b(?:but|while|whereas|compared|versus|followed by)\b")

# Ranks.
_HIGHEST = either(
    r"""highest largest biggest greatest strongest busiest longest heaviest tallest hottest warmest wettest priciest
    most(?!~of|~recent|~likely|~notabl) peak peaked(?!~at~(?:n[ou]|\#)) maximum top(?!~\d|~line) best-selling
    (?:(?<=its~)|(?<=their~))high"""
)
LOWEST = either(
    """lowest smallest weakest shortest lightest coldest driest fewest least minimum cheapest bottomed
    (?:(?<=its~)|(?<=their~))low"""
)
RANK = re.compile(
    r"(?i)(?<!second )(?<!third )(?<!next )(?<!at )(?<!-)(?<!of the )(?<!among the )"
    rf"\b(?:(?P<max>{_HIGHEST})|(?P<min>{LOWEST})|(?P<either>best))\b"
)
_A_FEW = "two|three|four|five|ten|[2-9]|10"
SUPERLATIVE = r"(?:\w{2,}est|best|most|least|worst|top|leading|main)\b"
_NO_SUPERLATIVE = r"latest|(?:inte|fo|ar)rest|\w*(?:thwest|quest|[no]test|vest)\b"
ANY_RANK = re.compile(
    rf"{RANK.pattern}|\b(?:game-high|fastest|slowest)\b"
    rf"|\b(?:the|its|their|\w+['’]s) (?!{_NO_SUPERLATIVE})(?:\w{{3,}}est|worst|top)\b"
)
FIRST_FEW = re.compile(rf"(?i)\b(?:(?:top|bottom) (?P<count>{_A_FEW})\b|(?P<after>{_A_FEW}) {SUPERLATIVE})")
LIMITS_A_RANK = cue(
    """among other after except followed second third next one~of since ever record growth increase gain drop decline
    change while but"""
)
PERIOD_WORD = cue(r"year quarter month week day period peak\w* bottomed its their")
RANGE = cue(r"(?:rang|var)(?:es?|ed|ing|y|ies|ied)~(?:\w+~){0,2}(?:from|between) start(?:s|ing)?~(?:at|from)")
SINCE = cue("since from between over")

# These make it another number than the one that a source has under the same name.
_FORECAST = r"expect\w* forecast\w* project(?:s|ed|ion) guid(?:ance|ed) outlook target\w* aim\w* goal will"
FORECAST = cue(_FORECAST)
OTHER_SCOPE = cue(
    rf"""{_FORECAST} plan(?:s|ned)? would could if exclud\w+ without adjusted organic\w* (?:on~the|this|a)~season
    career(?!~?-?~?(?:high|best)) streak straight(?!~game~with) in~a~row stretch run so~far to~date combined~for
    averaging not never
    (?:last|past|next|previous|first|final)~\w+~(?:games|years|months|weeks|days|quarters|minutes)"""
)

# What a label or a subject says of its numbers.
LOSS = cue("loss(?:es)? lost los(?:e|ing) deficit shortfall outflow in~the~red")
PROFIT = cue(r"profits? income earn\w+ surplus gain inflow")
SIGNED = cue(
    r"""profits? income earn\w+ eps result net(?!~cash~used) change growth balance return margin temp\w* low high flow
    equity diff\w*"""
)
OUTLAY = cue(
    r"""expens\w+ costs? spen[dt]\w* paid pay\w* charges? tax\w* used purchas\w+ repurchas\w+ dividends? expenditures?
    capex depreciation interest refunds? discounts? credits?"""
)
MONEY = cue(r"revenues? price costs? amount profit salary spend usd eur gbp")
COUNTED = cue(
    """employees headcount staff shares units stores customers users students visitors clicks qty quantity orders number
    subscribers members count ratio margin rate days"""
)
CHANGE = cue(r"changes? growth increase decrease variance diff\w* delta yoy gap Δ\w*")
DERIVED = cue(r"avg average rate change standard~(?:error|deviation) lng longest")
PLANNED, ACTUAL = (
    cue(r"budget\w* plan(?:ned)? target forecast estimate[ds]? approved allocated quota goal"),
    cue("actuals? spent"),
)
EARLIER = cue("previous prior before old last")
FALLS = cue("decreases? reductions? declines?")
SCORE = cue(r"score acc\w* f1 f-?score precision recall bleu rouge em error auc")
BETTER, WORSE = cue(r"improv\w+"), cue(r"worsen\w* deteriorat\w+")
HIGHER_IS_BETTER = cue(
    r"acc\w* f1 precision recall bleu rouge auc margin revenue sales profit income satisf\w+ coverage uptime retention"
    " on-time agree scores? rating conversion attendance pass yield productivity efficiency output occupancy"
)
LOWER_IS_BETTER = cue(
    r"""errors? loss latency time perplexity ppl [wc]er mae r?mse cost price rank pos\w* unemploy\w+ against allowed
    churn loss(?:es)? lost l ga conceded strokes defects? complaints?"""
)

_REPORTING_VERBS = either(
    """report post record reach totall? amount generat show deliver achiev register logg? represent contribut edg end
    finish clos mark compar follow remain averag topp? tall[iy] notch inch hit bring com say stand mak see tak get giv
    includ compris constitut combin"""
)
_FILLERS = re.compile(
    rf"(?i){UP}|{DOWN}|{EITHER_WAY}|{MORE}|{LESS}|{APART}|(?:{_REPORTING_VERBS})(?:s|e|es|ed|ing)?|"
    + either(
        r"""\w{4,}(?<!fami)(?<!supp)(?<!month)(?<!week)(?<!assemb)(?<!elder)ly account(?:ed|ing)? booked noted stated
        ticked goes sits lies runs against came stood saw took got gave said brought held ran overall together
        altogether year quarter period fiscal earlier ago prior previous last now current latest same over under yoy
        percent cent percentage basis bps times fold (?:high|low|larg|small|bigg|great|few|cheap|strong|weak)est most
        least best worst strong solid modest sharp figure level according data table million billion thousand dollars?
        euros? compound cagr wide full whole entire one first next our their n once twice"""
    )
)
_GENERIC = cue(
    "expenses? spending costs? amount value number count rate total sales revenue price company group firm business"
)
_VERBS = cue(
    r"""\w{3,}(?<!e)ed made sold spent paid won lost shot bought built found kept left met sent drew threw gives holds
    runs lasts weighs costs sells employs serves offers contains covers measures spans earns spends pays scores
    fed led drove flew swam rode wrote slept ate drank taught shut sank broke owes makes uses needs gets"""
)


@lru_cache(65536)
def is_filler(word: str) -> bool:
    """Whether it says how a number is stated, rather than what the number is of."""
    return bool(_FILLERS.fullmatch(word))


def is_capitalised(word: str) -> bool:
    """As `Ann` and `McCoy` are, and `GDP` is not."""
    return word[0].isupper() and (len(word) == 1 or not word.isupper())


def is_generic(word: str) -> bool:
    """Whether it can stand beside any label without making it another thing."""
    return bool(_GENERIC.fullmatch(word))


@lru_cache(65536)
def is_verb(word: str) -> bool:
    """A capital marks a label such as `Costs`, unless the word ends as `Adjusted` does."""
    return bool(_VERBS.fullmatch(word)) and (word.islower() or word.endswith("ed"))
