# @package _global_
# Off-policy temporal-difference control (Sutton and Barto, 6.5).
defaults:
  - override /step_size: constant

algorithm:
  name: q_learning
  _target_: mcexp.learning.temporal_difference.q_learning
  goal: control
  ties: random # random or first
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  off_policy: true
  starts: task # task or exploring
  initial_value: 0.0
