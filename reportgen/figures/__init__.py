"""Charts as plain data, and the painter that turns them into SVG or PNG."""
