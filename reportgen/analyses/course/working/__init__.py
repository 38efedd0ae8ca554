"""The working that `length: course` shows, step by step."""
