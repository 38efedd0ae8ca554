"""A reader for each format. Readers find the cells; they don't interpret them."""
