"""Safe writing and the history folder. No other stage writes a file."""
