"""How often the checks find planted problems, cry wolf, and give ranges that hold the truth."""
