"""A run on disk: its format, its identity, unfinished work and supplements."""
