# @package _global_
# Sutton and Barto's Figure 6.5: a maximum of noisy estimates leads Q-learning left, where Double Q-learning is not led.
defaults:
  - override /env: maximisation_bias
  - override /schedule: constant

trials: 2000
episodes: 300
checkpoints: 300
metrics: [action_share]
metric:
  action_share: {state: A, action: left}

hydra:
  sweeper:
    params:
      algorithm: q_learning,double_q

tracking:
  experiment: figure_6_5

report:
  out: reports/figure_6_5
  title: Maximisation bias
  metric: action_share
  summary: mean
  y_limits: [0, 1]
  rename:
    maximisation_bias: Maximisation bias
    q_learning: Q-learning
    double_q: Double Q-learning
    action_share: Share of left from A
