"""The order in which a reader expects worded levels: low before high, and "5-9" before "10-14"."""

import re
from collections.abc import Sequence

from reportgen.data.notation.answers import rungs_on, scale_scores

_MOST_LEVELS = 30
_NONE = "none|no|zero|absent|control|placebo|nessun[oa]|null[oa]|assente|controllo"
_MIDDLE = (
    "medium|med|mid|middle|moderate|average|normal|intermediate|(inter)?medi[oae]?|moderat[oaie]|normale"
)
# As the scales of `answers`, but with no claim that the steps are equal.
_SCALES = (
    f"{_NONE}, very low|lowest|molto bass[oaie], low|lower|bass[oaie], "
    f"medium low|lower middle|below average|medio bass[oaie], {_MIDDLE}, "
    "medium high|upper middle|above average|medio alt[oaie], high|higher|upper|alt[oaie]|elevat[oaie], "
    "very high|highest|extreme|critical|molto alt[oaie]",
    f"{_NONE}, mild|light|slight|minor|weak|liev[ei]|legger[oaie], {_MIDDLE}, "
    "severe|serious|heavy|major|strong|grav[ei]|sever[oaie]|fort[ei], very severe|critical|molto grav[ei]",
    f"micro|tiny|very small, small|short|piccol[oaie]|brev[ei]|cort[oaie], {_MIDDLE}, "
    "large|big|long|tall|grand[ei]|lung(o|a|hi|he), very large|extra large|huge|molto grand[ei]",
    "very poor|very bad|pessim[oaie], poor|bad|scars[oaie]|insufficiente, fair|average|sufficiente, "
    "discret[oaie], good|buon[oaie], very good|better|molto buon[oaie], excellent|best|ottim[oaie]|"
    "eccellente, outstanding",
    "l, m, h",
    "xs, s, m, l, xl, xxl",
    "underweight|sottopeso, normal|normopeso, overweight|sovrappeso, obese|obes[oaie]",
    "child|bambin[oaie], young|giovan[ei], adult|middle aged|adult[oaie], old|elderly|anzian[oaie]",
    "first|prim[oa], second|second[oa], third|terz[oa], fourth|quart[oa], fifth|quint[oa]",
    "before|pre|prima, during|durante, after|post|dopo",
    "morning|mattin[oa], afternoon|pomeriggio, evening|sera, night|notte",
    "spring|primavera, summer|estate, autumn|fall|autunno, winter|inverno",
)
_OFF_THE_SCALE = re.compile("other|unknown|don.t know|altro|non so|non noto", re.IGNORECASE)
_BAND = re.compile(
    r"(?:(?P<under><=?|≤|under|below|less than|up to|meno di|fino a)"
    r"|>=?|≥|over|above|more than|oltre|più di)?"
    r"[\s(\[$€£]*(?P<word>\D*)(?P<whole>\d+(?:[.,]\d{3})*)(?P<part>[.,]\d+)?(?P<thousands>k\b)?",
    re.IGNORECASE,
)


def natural_order(levels: Sequence[str]) -> list[str] | None:
    """None unless they form a scale, or bands, and stand in nothing better than a dictionary's order."""
    if len(levels) > _MOST_LEVELS or list(levels) != sorted(levels, key=str.casefold):
        return None
    ranked = [level for level in levels if not _OFF_THE_SCALE.fullmatch(level)]
    order = scale_scores(ranked) or rungs_on(_SCALES, ranked) or _by_first_number(ranked)
    return [*order, *(level for level in levels if level not in ranked)] if order else None


def _by_first_number(levels: list[str]) -> list[str] | None:
    bands = {level: band for level in levels if (band := _BAND.match(level))}
    if len(bands) < len(levels) or len({band["word"] for band in bands.values()}) != 1:
        return None

    def start(level: str) -> tuple[float, bool]:
        band = bands[level]
        number = float(re.sub("[.,]", "", band["whole"]) + (band["part"] or "").replace(",", "."))
        return number * (1000 if band["thousands"] else 1), not band["under"]

    # The pattern takes no sign, and would take 0.125 for thousands.
    is_beyond = any(re.match(r"[(\[]?(-|−|0[.,]\d)", level) for level in levels)
    return None if is_beyond else sorted(levels, key=start)
