"""Sentences that several parts of a report share."""
