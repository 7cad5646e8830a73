# @package _global_
# Sutton and Barto's Figure 7.2: n-step TD on the 19-state walk does best at an n between TD(0) and Monte Carlo.
defaults:
  - override /env: random_walk
  - override /algorithm: n_step_td
  - override /step_size: constant

env:
  size: 19
  left_reward: -1

trials: 1000
episodes: 10

hydra:
  sweeper:
    params:
      algorithm.n: 1,2,4,8,32,128,512
      step_size.value: 0.02,0.03,0.08,0.15,0.25,0.4,0.6,0.8,1

tracking:
  experiment: figure_7_2

report:
  out: reports/figure_7_2
  title: n-step TD on the 19-state walk
  summary: mean
  best_per: algorithm.n
  x: step_size.value
  log_x: false
  y_limits: [0.25, 0.55]
  rename:
    random_walk: 19-state walk, first 10 episodes
    n_step_td: $n$-step TD
    algorithm.n: $n$
    step_size.value: $\alpha$
