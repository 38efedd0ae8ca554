"""The appendix, for the statistician that the report is forwarded to."""
