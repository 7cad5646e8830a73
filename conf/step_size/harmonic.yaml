# c / (N + c - 1): forgets early returns, yet settles.
name: harmonic
_target_: mcexp.learning.step_sizes.harmonic
c: 8
