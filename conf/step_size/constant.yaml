# A fixed alpha, which forgets at a fixed rate and never settles.
name: constant
_target_: mcexp.learning.step_sizes.constant
value: 0.1
