"""How wide a table's columns are, on a page or in Word."""

from reportgen.document.blocks import Grid

_CHARACTERS_ACROSS = 108


def column_widths(table: Grid) -> list[float]:
    """Percentages from the lengths of the cells: a fixed layout is quick, and cannot run off the page."""
    needs = []
    for i, title in enumerate(table.head):
        longest = max((len(row[i]) for row in table.rows), default=0)
        needs.append(max(longest, 1.1 * max(map(len, title.split())), 0.55 * len(title), 3) + 3)
    # Figures cannot wrap, so they are served first; words share what is left.
    words, figures = needs[: table.text_columns], needs[table.text_columns :]
    squeeze = min(max(_CHARACTERS_ACROSS - sum(figures), 16) / sum(words), 1)
    needs = [need * squeeze for need in words] + figures
    return [round(100 * need / sum(needs), 1) for need in needs]
