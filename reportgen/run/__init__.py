"""The stages in their order: for one report, for the Python API, and for a batch."""
