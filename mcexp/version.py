"""The package's version, and that of its results."""

__version__ = "0.2.0"
# Raise this whenever a change to mcexp alters what some config computes. tests/released guards it.
RESULTS_VERSION = 1
