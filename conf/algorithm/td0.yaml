# @package _global_
# One-step temporal-difference prediction (Sutton and Barto, 6.1).
# Where episodes are long, the step size is fitted to the task, unless you set it.
defaults:
  - override /step_size: polynomial

algorithm:
  name: td0
  _target_: mcexp.learning.temporal_difference.td0
  goal: prediction
  learn: v # v or q
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
