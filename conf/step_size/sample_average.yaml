# 1 / N: the plain mean.
name: sample_average
_target_: mcexp.learning.step_sizes.sample_average
