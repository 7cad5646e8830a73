# @package _global_
# Semi-gradient TD(0) over `features`; off-policy if you give a `behaviour` (Sutton and Barto, 9.4 and 11.1).
# Where episodes are long, the step size is fitted to the task, unless you set it.
defaults:
  - override /step_size: polynomial

algorithm:
  name: linear_td
  _target_: mcexp.learning.linear.linear_td
  goal: prediction
  learn: v
  initial_weights: 0.0 # a number, or one for each feature
  off_policy: true
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
