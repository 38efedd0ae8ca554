"""The pipeline for any number of specs and groups, in this process or on workers."""
