"""The spec: its schema, its loading, and its binding to a table's columns."""
