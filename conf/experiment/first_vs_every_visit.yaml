# @package _global_
# Is it better to average the return of every visit to a state, or only of the first in each episode?
defaults:
  - override /algorithm: mc_prediction

episodes: 10000
spacing: log

hydra:
  sweeper:
    params:
      env: random_walk,gridworld
      algorithm.visit: first,every

tracking:
  experiment: first_vs_every_visit

report:
  out: reports/first_vs_every_visit
  title: First visit against every visit
  metric: value_rmse
  log_y: true
  slope: -0.5
  labels:
    visit=first: first visit
    visit=every: every visit
