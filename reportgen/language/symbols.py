"""Signs that are the same in every language."""

NOTHING = "–"  # in a table, for a figure that does not exist
