# @package _global_
# Sutton and Barto's Figure 12.6: TD(λ) with accumulating traces on the 19-state walk.
defaults:
  - override /env: random_walk
  - override /algorithm: td_lambda
  - override /step_size: constant

algorithm:
  trace: accumulating

env:
  size: 19
  left_reward: -1

trials: 1000
episodes: 10

# Beyond these step sizes the traces diverge.
cases:
  - {algorithm.lam: "0,0.4", step_size.value: "0.02,0.1,0.2,0.4,0.55,0.7,0.8,0.9,1"}
  - {algorithm.lam: 0.8, step_size.value: "0.02,0.1,0.2,0.3,0.4,0.5,0.6,0.7"}
  - {algorithm.lam: 0.9, step_size.value: "0.02,0.06,0.12,0.19,0.26,0.33,0.4"}
  - {algorithm.lam: 0.99, step_size.value: "0.005,0.02,0.04,0.06,0.08,0.1"}
  - {algorithm.lam: 1, step_size.value: "0.005,0.015,0.025,0.035"}

tracking:
  experiment: figure_12_6

report:
  out: reports/figure_12_6
  title: TD(λ) on the 19-state walk
  summary: mean
  best_per: algorithm.lam
  x: step_size.value
  log_x: false
  y_limits: [0.25, 0.55]
  rename:
    random_walk: 19-state walk, first 10 episodes
    td_lambda: TD($\lambda$)
    algorithm.lam: $\lambda$
    step_size.value: $\alpha$
