# @package _global_
# Gradient Monte Carlo prediction over `features` (Sutton and Barto, 9.3).
defaults:
  - override /step_size: polynomial

algorithm:
  name: gradient_mc
  _target_: mcexp.learning.linear.gradient_mc
  goal: prediction
  learn: v
  initial_weights: 0.0 # a number, or one for each feature
  visit: every # first or every
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
