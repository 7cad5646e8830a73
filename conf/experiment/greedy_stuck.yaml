# @package _global_
# A greedy learner keeps the first reward it finds. Exploration finds the larger one further away.
defaults:
  - override /env: two_goals
  - override /algorithm: mc_control

spacing: log

hydra:
  sweeper:
    params:
      schedule: greedy,constant,glie

tracking:
  experiment: greedy_stuck

report:
  out: reports/greedy_stuck
  title: A greedy learner gets stuck
  labels:
    schedule=greedy: greedy
    schedule=constant: ε = 0.1
    schedule=glie: GLIE
