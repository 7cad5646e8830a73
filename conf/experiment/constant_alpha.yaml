# @package _global_
# The sample average converges. A constant step size forgets old episodes, so its error stops at a floor.
defaults:
  - override /env: random_walk
  - override /algorithm: mc_prediction

spacing: log

hydra:
  sweeper:
    params:
      step_size: sample_average,constant
      step_size.value: 0.1,0.01,0.001

tracking:
  experiment: constant_alpha

report:
  out: reports/constant_alpha
  title: The sample average against a constant step size
  metric: value_rmse
  log_y: true
  labels:
    sample_average: sample average
    step_size.value=0.1: α = 0.1
    step_size.value=0.01: α = 0.01
    step_size.value=0.001: α = 0.001
