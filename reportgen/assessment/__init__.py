"""Weighing the findings: their order, the verdict, the gates, and what changed. It reads no files."""
