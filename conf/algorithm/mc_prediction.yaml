# @package _global_
# First-visit Monte Carlo prediction (Sutton and Barto, 5.1).

algorithm:
  name: mc_prediction
  _target_: mcexp.learning.monte_carlo.monte_carlo
  goal: prediction
  learn: v # v or q
  visit: first # first or every
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
