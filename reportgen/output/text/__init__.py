"""The formats that are plain text: JSON, Markdown and JUnit."""
