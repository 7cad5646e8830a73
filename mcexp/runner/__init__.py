"""Trials on threads, scored at checkpoints."""
