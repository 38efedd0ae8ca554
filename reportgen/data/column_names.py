"""What a column's name suggests: a date, a year, an identifier, a unit. The values have the last word."""

import re

YEARS = (1500, 2200)

_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")

_DATE = "dates?|datetime|timestamp|ts|dt|dob|data|datum|fecha|(yyyy|aaaa)mm(dd|gg)|ymd"
_EVENT = r"created|updated|modified|(?<= )at$"
_YEAR = r"\w*years?|year\w+|yr\w*|\w+yr|fy|ann[oi]|années?|\w*jahr|años?"
_QUARTER = "quarter|qtr|trimestre|quartal"
_MONTH = "month|yearmonth|yearmon|yrmo|ym|mese|monat|mois|mes|(yyyy|aaaa)mm"
_WEEK = "week|yearweek|wk|settimana|woche|kw|semaine|semana|yyyyww"
_DAY = "day|giorno|tag|jour"
_TIME = "time|period[eo]?"
_PERIOD = f"{_DATE}|{_TIME}|{_MONTH}|{_WEEK}|{_DAY}"

_ID = "ids?|code|key|cod|codice|matricola|zip|postcode|sku|uuid"
_NUMBER = "no|nr|num|number|numero"
_ROW_COUNTER = "index|rows?|rownames?|row names?|obs|unnamed|riga"
_UNIT = (
    "unit|subject|subj|participant|patient|person|individual|respondent|student|pupil|teacher|employee|worker"
    "|customer|client|user|household|family|animal|store|shop|branch|firm|company|plant|school|class|clinic"
    "|hospital|site|centre|center|country|state|county|city|village|farm|plot|batch|machine|team|cluster|entity"
    "|unità|soggetto|paziente|persona|studente|cliente|famiglia|negozio|filiale|azienda|impresa|scuola|classe"
    "|ospedale|paese|provincia|comune|lotto"
)
_LABEL = (
    "group|grp|type|kind|category|cat|treatment|treat|trt|arm|condition|cond|variant|diet|drug|method|block"
    "|region|district|zone|sector|industry|department|dept|occupation|race|ethnicity|religion|party|species"
    "|variety|breed|strain|genotype|brand|colou?r|origin|location|channel|segment|status|operator|lab|supplier"
    "|sex|gender|marital|occ|job|nationality|language|residence|product|make|device|instrument|judge|rater"
    "|observer|interviewer|experiment|expt|rep|replicate|lot|wafer|chamber|cage|pen|tank|litter|rat|mouse"
    "|rabbit|dog|cow|pig|tree"
    "|gruppo|tipo|tipologia|categoria|trattamento|dieta|metodo|blocco|regione|zona|settore|reparto|specie|marca"
)
_AMOUNT = "n|num|number|count|total|per|of|size|doses?|age|children|kids|numero|età|figli"


_OUTCOME_EVENT = (
    "resp|survived|died|deaths?|dead|killed|churn(ed)?|default(ed)?|converted|conversions|purchased|admit(ted)?"
    "|passed|success(es)?|cured|relapsed?|incidence|cases|claims|accidents|incidents|attrition"
    "|survive|survival|mortality|diseased|infected|germinated|participation|hits?|wins?|won"
    "|abbandono|acquisto|decessi|sinistri|guarito|promosso"
)
_TAKINGS = "sales|revenues?|takings|sold|orders|vendite|ricavi|fatturato|incassi|ordini"
_OUTCOME_KINDS = (
    _TAKINGS,
    "wages?|salary|earnings|pay|salario|stipendio|retribuzione",
    "(maths?|mathematics|read|reading|write|writing|science|verbal|spelling|matematica|lettura)(scr|score)?",
    "murders?|homicides?|robbery|robberies|violent|assaults?|rapes?|burglary|larceny|thefts?|omicidi|rapine|furti",
    "deaths|fatalities|killed|injuries|injured|casualties|morti|decessi|feriti",
    "mortality|life|lifespan|longevity|mortalità|longevità",
)
_SHARE = "share|rate|ratio|proportion|fraction|percent|percentage|pct|quota|tasso|percentuale"
_LEVEL = (
    r"price|index|cpi|level|temp\w*|score|rating|average|avg|mean|median|per|balance|stock|inventory|close"
    "|population|pop|headcount|staff|employees|subscribers|members|users|unemploy\\w*|humidity|pressure|speed"
    "|weight|concentration|prezzo|indice|livello|punteggio|medi[ao]|saldo|scorte|popolazione|dipendenti|abbonati"
    "|capita|capite|yield|resa|conc|density|densità|unemp|inflation|inflazione|disoccupazione|depth|height"
    "|employment|employed|occupati|disoccupati"
)
_FLOW = (
    f"{_TAKINGS}|turnover|profits?|costs?|expenses?|expenditures?|spend(ing)?|purchases|payments|donations|exports"
    "|imports|demand|consumption|usage|production|output|units|quantity|qty|volume|shipments|deliveries|returns"
    "|visits|visitors|(page)?views|clicks|sessions|downloads|signups|bookings|tickets|calls|complaints|arrivals"
    "|passengers|rides|trips|admissions|births|deaths|accidents|incidents|claims|rain(fall)?|transactions"
    "|utile|costi|spes[ae]|acquisti|consum[oi]|domanda|produzione|pezzi|quantità|spedizioni|visite|visitatori"
    "|prenotazioni|chiamate|reclami|arrivi|passeggeri|ricoveri|nascite|decessi|incidenti|sinistri|pioggia"
)


def name_words(name: str) -> str:
    """A column's name in lower case, with a space between its words: "OrderDate_2" is "order date"."""
    return " ".join(re.findall(r"[^\W\d_]+", _BETWEEN_WORDS.sub(" ", name))).lower()


def _has(pattern: str, name: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", name_words(name)) is not None


def _is(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, name_words(name)) is not None


def is_date_name(name: str) -> bool:
    """It can only be a date: "order date" and "day", but not "sales to date"."""
    dates = "(.* )?(date|datetime|timestamp|datum|fecha)|date of .*|day|giorno|data"
    return _is(dates, name) and not _has("to|per|by", name)


def mentions_date(name: str) -> bool:
    """As in "date paid" and "created_at"."""
    return _has(f"{_DATE}|{_EVENT}", name)


def mentions_period(name: str) -> bool:
    """It speaks of a date, a day, a week or a month."""
    return _has(_PERIOD, name) or _is(r"\w+date", name)


def mentions_moment(name: str) -> bool:
    """It could be a point in time, or a length of time."""
    return mentions_period(name) or _has(f"{_QUARTER}|when|start|end|ora", name)


def mentions_week(name: str) -> bool:
    return _has(_WEEK, name)


def mentions_month(name: str) -> bool:
    return _has(_MONTH, name)


def mentions_quarter(name: str) -> bool:
    return _has(_QUARTER, name)


def mentions_time(name: str) -> bool:
    """It could count time, as "year", "week no", "wave" and "t" do."""
    return name.strip().lower() == "t" or _has(f"{_YEAR}|{_PERIOD}|{_QUARTER}|wave|season|hour", name)


def is_calendar_name(name: str) -> bool:
    """It is a part of the calendar and no more: "month", but not "sales per month"."""
    return _is(f"{_PERIOD}|{_QUARTER}|wave|season|stagione|weekday|hour|ora|(day|date|week) of \\w+", name)


def mentions_year(name: str) -> bool:
    """It could head a column of years."""
    return _has(f"{_YEAR}|{_TIME}|date|season", name)


def is_year_name(name: str) -> bool:
    """It is the word for a year, and no more."""
    return _is(f"{_YEAR}|{_TIME}", name)


def holds_years(name: str, low: float, high: float) -> bool:
    """Whether a column with this name and range counts calendar years."""
    return YEARS[0] <= low and high <= YEARS[1] and mentions_year(name)


def mentions_identifier(name: str) -> bool:
    """As in "store_id" and "zip code"."""
    return _has(_ID, name)


def mentions_serial(name: str) -> bool:
    """Its digits may be a reference, as in "invoice" and "order no", whatever they look like."""
    return _has(f"{_ID}|{_NUMBER}|serial|ref|invoice|order|lot|batch", name)


def mentions_amount(name: str) -> bool:
    """As in "dose", "number of rooms" and "visits per patient"."""
    return _has(_AMOUNT, name)


def is_label_name(name: str) -> bool:
    """Its numbers would be names: "diet", "blood type" and "store no", but not "cost per unit"."""
    is_label = _is(f"(.* )?({_ID}|{_LABEL}|{_UNIT})( ({_NUMBER}))?", name)
    if _is(r"(years|months|weeks|days|hours|minutes|time|distance|km|miles) (at|in|with|to|from) .*", name):
        return False  # as in "years at company" and "distance to school"
    # "Group number" names a group, where "number of groups" and "n group" count them.
    return is_label and not mentions_amount(re.sub(f" ({_NUMBER})$", "", name_words(name)))


def is_group_name(name: str) -> bool:
    """Its 0 and 1 name two groups, as with "arm", and not a thing withheld or given, as with "drug"."""
    return is_label_name(name) and not _is("(.* )?(treat|treatment|trt|drug|diet|trattamento|dieta)", name)


def are_sibling_outcomes(name: str, response: str) -> bool:
    """They are results of one kind, as "reading" and "maths" or "robbery" and "murder" are."""
    is_profit = _has(_TAKINGS, response) and _has("profits?|utile", name)  # sales may shape a profit, though
    # A valuation is somebody's estimate of the price, from the same features.
    is_valuation = _has("price|prezzo", response) and _has(
        r"(l|ln|log)?(assess\w*|apprais\w*|valuation)|perizia", name
    )
    is_alike = any(_has(kind, name) and _has(kind, response) for kind in _OUTCOME_KINDS)
    return is_profit or is_valuation or is_alike


def is_row_counter_name(name: str) -> bool:
    """What a program calls the row numbers that it adds."""
    return name.strip() == "#" or _is(f"({_ROW_COUNTER})( ({_NUMBER}))?|no|nr", name)


def is_unit_name(name: str) -> bool:
    """As in "store", "store no" and "store_id", but not "store size"."""
    extra = f"(?:{_NUMBER}|name|nome)"
    return mentions_identifier(name) or _is(f"(?:{extra} )*(?:{_UNIT})(?: {extra})*", name)


def is_kind_name(name: str) -> bool:
    """It names sorts of case as often as units: "class" may be of pupils, but also of cars or of travel."""
    return _is("classe?", name)


def is_verdict_name(name: str) -> bool:
    """It is what somebody concluded of a row, as "recommendation" and "final decision" are."""
    verdicts = r"recommend\w*|decision|verdict|outcome|result|raccomanda\w*|decisione|giudizio|esito"
    return _is(f"(.* )?({verdicts})", name) and not is_baseline_name(name)


def is_outcome_name(name: str) -> bool:
    """It is what people usually set out to explain, as in "sales" and "test score"."""
    outcomes = (
        "response|outcome|target|result|score|sales|revenue|profit|price|wages?|salary|earnings|yield|demand"
        "|rating|overall|points|count|output|expenditure|spending|consumption"
        "|esito|risultato|punteggio|vendite|ricavi|fatturato|prezzo|salario|stipendio|resa"
        f"|{_OUTCOME_EVENT}"
    )
    return _is(f"(.* )?({outcomes})", name) or name.strip().lower() == "y"


def is_treatment_name(name: str) -> bool:
    """It is what an experiment would assign."""
    return _is("treatments?|treated|treat|trt|arm|variant|intervention|trattamento|variante", name)


def is_block_name(name: str) -> bool:
    """It holds an experiment's sets of like rows."""
    return _is(f"(blocks?|rep|replicate|pair|blocco|coppia)( ({_NUMBER}))?", name)


def is_position_name(name: str) -> bool:
    """It says where a plot lies in a field."""
    return _is("row|col|column|riga|colonna", name)


def is_trials_name(name: str) -> bool:
    """Events could be counted out of it."""
    return _is("n|size|totale?|trials|attempts|visitors|tested|tentativi|visitatori", name)


def is_exposure_name(name: str) -> bool:
    """It says how long a row was watched."""
    return _is("exposure|esposizione|(person|patient|policy|p) ?years|(time|years) at risk", name)


def is_bookkeeping_name(name: str) -> bool:
    """Its numbers name or count off the rows, as in "provnum", "ccode", "store" and "#"."""
    run_together = rf"\w+(code?|num|nr|seq)|\w*({_UNIT}|study|case|rec|record|link|lnk)id"
    return is_row_counter_name(name) or is_unit_name(name) or _is(run_together, name)


def is_statistic_name(name: str) -> bool:
    """It says how sure another column is, as "p value" and "std error" do."""
    return _is(
        "p ?val(ue)?|se|sd|sigma|std( err(or)?| dev)?|stderr|chi( ?sq)?|(ci|conf) (low|high|lower|upper)",
        name,
    )


def is_baseline_name(name: str) -> bool:
    """It was measured beforehand, as in "pre score" and "baseline"."""
    return _has("pre|pretest|baseline|before|prior|initial|iniziale", name)


def is_share_name(name: str) -> bool:
    """As in "market share" and "conversion rate"."""
    return _has(_SHARE, name)


def is_flow_name(name: str) -> bool:
    """It builds up through a period, as sales and visits do, so a reader wants its sum over several."""
    return _has(_FLOW, name) and not is_level_name(name)


def is_level_name(name: str) -> bool:
    """It is read off at a moment, as a price or a temperature is, so a sum over periods means nothing."""
    return _has(f"{_SHARE}|{_LEVEL}", name)
