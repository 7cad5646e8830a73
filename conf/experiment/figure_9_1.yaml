# @package _global_
# Sutton and Barto's Figure 9.1: gradient Monte Carlo with ten groups of states on the 1000-state walk.
defaults:
  - override /env: random_walk
  - override /algorithm: gradient_mc
  - override /features: aggregate
  - override /step_size: constant

env:
  size: 1000
  jump: 100
  left_reward: -1

step_size:
  value: 2.0e-5

trials: 30
metrics: [weighted_rmse]

tracking:
  experiment: figure_9_1

report:
  out: reports/figure_9_1
  title: State aggregation on the 1000-state walk
  metric: weighted_rmse
  rename:
    random_walk: 1000-state walk
    gradient_mc: gradient Monte Carlo
