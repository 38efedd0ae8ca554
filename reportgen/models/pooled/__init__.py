"""Multiple imputation: the gaps filled in many times, and one model that pools a fit to each table."""
