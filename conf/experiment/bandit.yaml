# @package _global_
# Averaging each arm's rewards is Monte Carlo control with one state (Sutton and Barto, 2.3).
defaults:
  - override /env: bandit
  - override /algorithm: mc_control

episodes: 1000

hydra:
  sweeper:
    params:
      schedule: greedy,constant
      schedule.value: 0.01,0.1

trials: 2000 # as in the book's Figure 2.2, though here every trial faces the same ten arms

tracking:
  experiment: bandit

report:
  out: reports/bandit
  title: The ε-greedy bandit
  metric: [train_return, greedy_return]
  labels:
    schedule=greedy: greedy
    schedule.value=0.01: ε = 0.01
    schedule.value=0.1: ε = 0.1
