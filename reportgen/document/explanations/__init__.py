"""How findings and analyses are told. Each brings its own module, which is found by its name."""
