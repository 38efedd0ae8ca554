"""Each predictor's share of what a model explains."""
