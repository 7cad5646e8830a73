# @package _global_
# Sarsa with the expectation over the next action (Sutton and Barto, 6.6).
defaults:
  - override /step_size: constant

algorithm:
  name: expected_sarsa
  _target_: mcexp.learning.temporal_difference.expected_sarsa
  goal: control
  ties: random # random or first
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
