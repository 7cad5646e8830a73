# @package _global_
# n-step temporal-difference prediction (Sutton and Barto, 7.1).
# Where episodes are long, the step size is fitted to the task, unless you set it.
defaults:
  - override /step_size: polynomial

algorithm:
  name: n_step_td
  _target_: mcexp.learning.n_step.n_step_td
  goal: prediction
  n: 4
  learn: v # v or q
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
