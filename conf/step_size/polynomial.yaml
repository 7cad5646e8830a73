# N^-w: w = 1 is the plain mean, and a lower w forgets faster.
name: polynomial
_target_: mcexp.learning.step_sizes.polynomial
w: 0.75
