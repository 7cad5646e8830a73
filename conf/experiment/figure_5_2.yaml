# @package _global_
# Sutton and Barto's Figure 5.2: blackjack's optimal policy and values, found with exploring starts.
defaults:
  - override /env: blackjack
  - override /algorithm: mc_es

episodes: 10000000
spacing: log

tracking:
  experiment: figure_5_2

report:
  out: reports/figure_5_2
  title: Blackjack, solved by Monte Carlo with exploring starts
  metric: regret
  log_y: true
  labels:
    mc_es: exploring starts
