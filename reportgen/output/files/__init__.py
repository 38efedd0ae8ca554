"""Safe writing and the history folder. Nothing else writes."""
