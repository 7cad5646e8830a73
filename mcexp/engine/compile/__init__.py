"""From plain functions to machine code. This folder and `mcexp.jit` are all that knows Numba's insides."""
