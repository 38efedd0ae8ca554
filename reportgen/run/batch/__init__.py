"""Many groups or specs in one run."""
