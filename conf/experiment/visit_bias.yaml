# @package _global_
# Singh and Sutton (1996): every visit is biased, but has the lower error until five episodes have been seen.
defaults:
  - override /env: one_state
  - override /algorithm: mc_prediction

trials: 20000
episodes: 50
checkpoints: 15
spacing: log

hydra:
  sweeper:
    params:
      algorithm.visit: first,every

tracking:
  experiment: visit_bias

report:
  out: reports/visit_bias
  title: The bias and variance of first and every visit
  metric:
    start_bias:
    start_variance: {log_y: true}
    start_squared_error: {log_y: true}
  rename:
    one_state: One state that loops four times in five
    visit=first: first visit
    visit=every: every visit
