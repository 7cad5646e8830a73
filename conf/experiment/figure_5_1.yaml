# @package _global_
# Sutton and Barto's Figure 5.1: the value of sticking only on 20 or 21, after few and many games of blackjack.
defaults:
  - override /env: blackjack
  - override /algorithm: mc_prediction
  - override /policy: stick_20

spacing: log

hydra:
  sweeper:
    params:
      episodes: 10000,500000

tracking:
  experiment: figure_5_1

report:
  out: reports/figure_5_1
  title: Blackjack, the value of sticking on 20 or 21
  log_y: true
  labels:
    mc_prediction: first visit
