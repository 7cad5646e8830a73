# @package _global_
# Sutton and Barto's Figure 2.2: ε-greedy on the ten-armed testbed, where every trial has its own arms.
defaults:
  - override /env: testbed
  - override /algorithm: mc_control
  - override /schedule: constant

trials: 2000
episodes: 1000
metrics: [optimal_action_share]

hydra:
  sweeper:
    params:
      schedule.value: 0,0.01,0.1

tracking:
  experiment: figure_2_2

report:
  out: reports/figure_2_2
  title: The ten-armed testbed
  metric: [train_return, optimal_action_share]
  summary: mean
  rename:
    testbed: Ten-armed testbed
    schedule.value: $\varepsilon$
    train_return: Average reward
    episodes: Steps
