"""Statistics, figures and tables, from Results alone."""
