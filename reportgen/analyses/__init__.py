"""A folder for each analysis that only some models get. `registry` lists them."""
