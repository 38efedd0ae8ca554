"""The logistic and count families: events out of trials or per exposure, by reweighted least squares."""
