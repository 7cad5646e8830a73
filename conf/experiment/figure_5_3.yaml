# @package _global_
# Sutton and Barto's Figure 5.3: one blackjack state's value under stick_20, estimated from random play.
defaults:
  - override /env: blackjack
  - override /algorithm: off_policy_prediction
  - override /policy: stick_20

env:
  start: [13, 2, true] # a sum of 13 with a usable ace, against the dealer's 2

trials: 100
episodes: 10000
spacing: log

hydra:
  sweeper:
    params:
      algorithm.sampling: ordinary,weighted

tracking:
  experiment: figure_5_3

report:
  out: reports/figure_5_3
  title: Ordinary against weighted importance sampling
  metric: start_squared_error
  y_limits: [0, 5]
  labels:
    sampling=ordinary: ordinary
    sampling=weighted: weighted
