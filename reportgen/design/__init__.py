"""From columns and terms to a design matrix, for the rows fitted and for any others."""
