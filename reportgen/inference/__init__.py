"""What follows from a fitted model of any family: intervals, tests, comparisons and predictions."""
