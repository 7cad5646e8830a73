# @package _global_
# TD(0) with gradient correction, which converges off-policy too (Sutton and Barto, 11.7).
# Where episodes are long, the step size is fitted to the task, unless you set it.
defaults:
  - override /step_size: polynomial

algorithm:
  name: tdc
  _target_: mcexp.learning.linear.tdc
  goal: prediction
  learn: v
  beta: 0.05 # the step size of the second weights
  initial_weights: 0.0 # a number, or one for each feature
  off_policy: true
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
