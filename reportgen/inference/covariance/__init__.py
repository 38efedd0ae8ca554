"""The covariance of the coefficients, and the choice among its estimators."""
