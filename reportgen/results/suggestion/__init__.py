"""The spec with its remedies applied, and the answer that it gives."""
