"""The linear family: a numeric response, fitted by least squares."""
