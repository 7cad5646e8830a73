# @package _global_
# Double Q-learning (Sutton and Barto, 6.7).
defaults:
  - override /step_size: constant

algorithm:
  name: double_q
  _target_: mcexp.learning.temporal_difference.double_q
  goal: control
  off_policy: true
  ties: random # random or first
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
