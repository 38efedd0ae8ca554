"""A treatment that turns on for some units at some dates, estimated by imputation."""
