# @package _global_
# Which n is best for n-step Sarsa? Each n gets its best step size over 100 random models, and is then run on 100 more.
defaults:
  - override /env: garnet
  - override /algorithm: n_step_sarsa
  - override /schedule: constant

algorithm:
  initial_value: 5 # what random play is worth; from 0, whichever action is tried first looks best

trials: 100
episodes: 100
checkpoints: 20

hydra:
  sweeper:
    params:
      algorithm.n: 1,2,4,8,16
      step_size.value: 0.01,0.03,0.1,0.3,1

tracking:
  experiment: garnets

report:
  out: reports/garnets
  title: n-step returns over 100 Garnets
  metric: regret
  summary: mean
  best_per: algorithm.n
  confirm: true
  rename:
    garnet: 100 Garnets
    n_step_sarsa: $n$-step Sarsa
    algorithm.n: $n$
    step_size.value: $\alpha$
