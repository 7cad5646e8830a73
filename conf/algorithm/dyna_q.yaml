# @package _global_
# Dyna-Q: Q-learning that also replays the last outcome of pairs that it has tried (Sutton and Barto, 8.2).
defaults:
  - override /step_size: constant

algorithm:
  name: dyna_q
  _target_: mcexp.learning.dyna.dyna_q
  goal: control
  planning_steps: 5 # replays after each step
  off_policy: true
  ties: random # random or first
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
