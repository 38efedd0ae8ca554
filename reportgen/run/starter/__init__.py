"""`reportgen init`: a first spec for a data file, with the reason for each line."""
