"""Intervals and tests, and the pooling and ranking of runs that they serve."""
