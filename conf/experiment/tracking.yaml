# @package _global_
# When the task changes, a constant step size follows it, and the sample average is held back by the past.
defaults:
  - override /env: restless
  - override /algorithm: mc_control
  - override /schedule: constant

trials: 500
episodes: 2000

hydra:
  sweeper:
    params:
      step_size: sample_average,constant

tracking:
  experiment: tracking

report:
  out: reports/tracking
  title: Following a task that changes
  metric: greedy_return
  summary: mean
  rename:
    restless: Ten arms, drawn anew every 500 pulls
    sample_average: $\alpha = 1/N$
    step_size=constant: $\alpha = 0.1$
    episodes: Pulls
