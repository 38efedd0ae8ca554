"""The finding in words."""

from reportgen.document.explanations.rows import RowsNote


class HighLeverageExplanation(RowsNote):
    diagnostic_plots = ("influence",)


EXPLANATION = HighLeverageExplanation
