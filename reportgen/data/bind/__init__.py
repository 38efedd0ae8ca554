"""Putting a question to prepared rows. No other part of this package knows the model."""
