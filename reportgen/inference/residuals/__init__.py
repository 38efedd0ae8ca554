"""Measures of the residuals: their spread, their dependence, and the rows that stand out."""
