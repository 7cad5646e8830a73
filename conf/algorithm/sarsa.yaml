# @package _global_
# On-policy temporal-difference control (Sutton and Barto, 6.4).
defaults:
  - override /step_size: constant

algorithm:
  name: sarsa
  _target_: mcexp.learning.temporal_difference.sarsa
  goal: control
  ties: random # random or first
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
