"""The usual ways of writing "no value"."""

from collections.abc import Sequence

DASHES = ("-", "--", "–", "—", "−")
_SPREADSHEET_ERRORS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#N/A N/A", "#NA"),
    *("#N/D", "#VALORE!", "#RIF!", "#NOME?", "#NV", "#WERT!", "#BEZUG!", "#VALEUR!", "#¡DIV/0!"),
)

# Matched exactly, since "None", "Na" and "x" are all somebody's category.
MISSING_LABELS = frozenset(
    {"", "NA", "N/A", "n/a", "N.A.", "n.a.", "n.d.", "N.D.", "n/d", "NaN", "nan", "NaT", "<NA>", "\\N"}
    | {"NULL", "null", "(null)", "?", ".", "..", "...", "…", ":", *DASHES, *_SPREADSHEET_ERRORS}
)

# Matched in lower case. Among numbers or dates, these cannot be anything else.
MISSING_VALUES = frozenset(
    {label.lower() for label in MISSING_LABELS}
    | {"none", "missing", "unknown", "not available", "not applicable", "n.a", "n.d", "nd", "k.a.", "-nan"}
    | {
        "(blank)",
        "(na)",
        "(x)",
        "[x]",
        "[z]",
        "[c]",
        "---",
        "....",
        "*",
        "**",
        "***",
        "****",
        "mancante",
        "non disponibile",
    }
)


def is_missing(cell: str, codes: Sequence[str] = ()) -> bool:
    """Whether a cell among numbers or dates stands for no value. `codes` are the spec's own marks."""
    folded = cell.strip().lower()
    return folded in MISSING_VALUES or any(folded == code.strip().lower() for code in codes)
