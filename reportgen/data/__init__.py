"""Reading a table as people keep it, and turning it into a `Dataset` with every row accounted for."""
