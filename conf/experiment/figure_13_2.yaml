# @package _global_
# Sutton and Barto's Figure 13.2: a baseline lets REINFORCE take larger steps in the short corridor.
defaults:
  - override /env: short_corridor
  - override /algorithm: reinforce

algorithm:
  initial_preferences: [2.944439, 0] # ln 19, so that it starts by going right one time in 20
  baseline_step: 0.015625

trials: 500
episodes: 1000

cases:
  - {algorithm.baseline: false, step_size.value: 0.0001220703125}
  - {algorithm.baseline: true, step_size.value: 0.001953125}

tracking:
  experiment: figure_13_2

report:
  out: reports/figure_13_2
  title: REINFORCE in the short corridor
  metric: train_return
  summary: mean
  y_limits: [-90, -5] # no policy over these features gets the tabular optimum, -3
  rename:
    short_corridor: Short corridor
    reinforce: REINFORCE
    baseline=false: $\alpha = 2^{-13}$
    baseline=true: with baseline, $\alpha = 2^{-9}$
    train_return: Return of an episode
    optimum: ""
