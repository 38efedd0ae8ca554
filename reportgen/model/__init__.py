"""Least squares and what follows from it, computed block by block. It holds no wording for reports."""
