"""Finite Markov decision processes: the model, its sampling tables and its exact solvers."""
