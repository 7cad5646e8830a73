# @package _global_
# Dyna-Q+: Dyna-Q with a bonus for what it has not tried lately (Sutton and Barto, 8.3).
defaults:
  - override /step_size: constant

algorithm:
  name: dyna_q_plus
  _target_: mcexp.learning.dyna.dyna_q_plus
  goal: control
  planning_steps: 5 # replays after each step
  kappa: 0.0001 # the bonus is kappa sqrt(steps since the pair was tried)
  off_policy: true
  ties: random # random or first
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
