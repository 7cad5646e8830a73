# @package _global_
# TD(lambda) (Sutton and Barto, 12.2 and 12.5).
# Where episodes are long, the step size is fitted to the task, unless you set it.
defaults:
  - override /step_size: polynomial

algorithm:
  name: td_lambda
  _target_: mcexp.learning.traces.td_lambda
  goal: prediction
  lam: 0.8 # from 0, one step, to 1, the whole return
  trace: replacing # accumulating, replacing or dutch
  learn: v # v or q
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
