# @package _global_
# Retrace(lambda): off-policy traces, cut by min(1, ratio) (Munos et al., 2016).
# With algorithm.goal=prediction it learns the action values of `policy` from `behaviour`.
defaults:
  - override /step_size: constant

algorithm:
  name: retrace
  _target_: mcexp.learning.traces.retrace
  goal: control
  lam: 0.8 # from 0, one step, to 1, the whole return
  learn: q
  off_policy: true
  ties: random # random or first
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
