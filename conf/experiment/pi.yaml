# @package _global_
# Throw darts at a quarter circle: four times the share of hits estimates pi, with an error of 1.64/sqrt(n).
defaults:
  - override /env: pi
  - override /algorithm: mc_prediction

episodes: 1000000
spacing: log

tracking:
  experiment: pi

report:
  out: reports/pi
  title: Estimating π
  metric:
    start_value: {lines: 10, y_limits: [2.6, 3.7]}
    start_squared_error: {log_y: true, slope: -1}
  labels:
    mc_prediction: darts
