"""One check for each kind of problem. They hold figures and no wording."""
