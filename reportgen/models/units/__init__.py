"""Intercepts for the levels of some columns, fixed or random, which never become columns of the design."""
