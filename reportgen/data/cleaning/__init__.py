"""From cells to typed columns, whichever reader they came from."""
