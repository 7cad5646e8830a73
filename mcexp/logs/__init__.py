"""Logged episodes: reading, writing, and estimating values from them."""
