# @package _global_
# n-step Sarsa (Sutton and Barto, 7.2).
defaults:
  - override /step_size: constant

algorithm:
  name: n_step_sarsa
  _target_: mcexp.learning.n_step.n_step_sarsa
  goal: control
  n: 4
  ties: random # random or first
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
