"""Off-policy estimators that look at all the episodes at once, whether from a file or from a trial."""
