"""Catalogues, numbers, units and labels in the reader’s language. It knows nothing of findings."""
