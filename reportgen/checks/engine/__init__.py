"""What the checks share: their contract, their context, refits, and the ranking of findings."""
