# @package _global_
# REINFORCE with a softmax over `features` (Sutton and Barto, 13.3 and 13.4).
# Where returns are large, the step size is scaled down, unless you set it.
defaults:
  - override /step_size: constant

step_size:
  value: 0.01

algorithm:
  name: reinforce
  _target_: mcexp.learning.policy_gradient.reinforce
  goal: control
  baseline: true # subtract a learned value from each return
  baseline_step: 0.1 # that value's step size
  initial_preferences: 0.0 # a number, or one for each action
  truncation: cut # a capped return ends at the cap
  starts: task # task or exploring
