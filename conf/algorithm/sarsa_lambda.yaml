# @package _global_
# Sarsa(lambda) (Sutton and Barto, 12.7).
defaults:
  - override /step_size: constant

algorithm:
  name: sarsa_lambda
  _target_: mcexp.learning.traces.sarsa_lambda
  goal: control
  lam: 0.8 # from 0, one step, to 1, the whole return
  trace: replacing # accumulating, replacing or dutch
  ties: random # random or first
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
