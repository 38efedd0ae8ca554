"""Rows that stand out, and what leaving them out does."""
