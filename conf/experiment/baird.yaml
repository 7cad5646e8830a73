# @package _global_
# Baird's counterexample (Sutton and Barto, 11.2 and 11.7): off-policy TD diverges, and TDC does not.
defaults:
  - override /env: baird
  - override /policy: always
  - override /behaviour: weighted
  - override /step_size: constant

policy:
  action: solid

behaviour:
  weights: [6, 1]

algorithm:
  initial_weights: [1, 1, 1, 1, 1, 1, 10, 1]

trials: 200
steps: 1000

cases:
  - {algorithm: linear_td, step_size.value: 0.01}
  - {algorithm: tdc, step_size.value: 0.005}

tracking:
  experiment: baird

report:
  out: reports/baird
  title: Baird's counterexample
  log_y: true
  rename:
    baird: Baird's counterexample
    linear_td: semi-gradient TD
    tdc: TDC
