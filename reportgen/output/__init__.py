"""A result in each format, and on disk."""
