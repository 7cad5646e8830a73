# @package _global_
# Sutton and Barto's Figure 5.4: ordinary importance sampling with infinite variance. The true value is 1.
# Confidence intervals assume a finite variance, so those of ordinary sampling cannot be trusted here.
defaults:
  - override /env: infinite_variance
  - override /algorithm: off_policy_prediction
  - override /policy: optimal

algorithm:
  sampling: ordinary

trials: 10
episodes: 100000000
checkpoints: 1000
spacing: log

tracking:
  experiment: figure_5_4

report:
  out: reports/figure_5_4
  title: "Infinite variance: the confidence intervals on this page cannot be trusted"
  metric: start_value
  lines: 10
  y_limits: [0, 3]
  labels:
    off_policy_prediction: ordinary importance sampling
