"""The sections of scripts/benchmark.py, and the peers they time."""
