# @package _global_
# On-policy first-visit Monte Carlo control (Sutton and Barto, 5.4).

algorithm:
  name: mc_control
  _target_: mcexp.learning.monte_carlo.monte_carlo
  goal: control
  visit: first # first or every
  ties: random # random or first
  truncation: cut # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
