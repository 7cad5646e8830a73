"""Figures, tables and the report's page, from Results alone."""
