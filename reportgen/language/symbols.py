"""Signs that are the same in every language."""

NOTHING = "–"  # in a table, for a figure that does not exist

_SUPERSCRIPTS = str.maketrans("−0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def superscript(digits: str) -> str:
    return digits.translate(_SUPERSCRIPTS)
