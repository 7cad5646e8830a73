# @package _global_
# Monte Carlo control with exploring starts (Sutton and Barto, 5.3).
defaults:
  - override /schedule: greedy

algorithm:
  name: mc_es
  _target_: mcexp.learning.monte_carlo.monte_carlo
  goal: control
  visit: first # first or every
  ties: random # random or first
  truncation: cut # at the cap: cut, or bootstrap from the estimate
  starts: exploring # task or exploring
  initial_value: 0.0
