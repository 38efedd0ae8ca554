"""Setting rows aside before any question is put: totals, `keep`, `exclude` and groups."""
