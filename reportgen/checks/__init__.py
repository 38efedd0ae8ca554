"""A folder for each kind of problem, with its detection and its explanation. `registry` lists them."""
