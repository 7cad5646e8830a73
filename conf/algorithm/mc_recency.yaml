# @package _global_
# mc_control with harmonic steps, which forget the returns of early, poor policies.
defaults:
  - override /step_size: harmonic

algorithm:
  name: mc_recency
  _target_: mcexp.learning.monte_carlo.monte_carlo
  goal: control
  visit: first # first or every
  ties: random # random or first
  truncation: cut # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
