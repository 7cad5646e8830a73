# @package _global_
# Learn the greedy policy from an exploring one, or from `behaviour` (Sutton and Barto, 5.7).
# Where steps cost, truncation, initial_value and the schedule are fitted to the task, unless you set them.

algorithm:
  name: off_policy_control
  _target_: mcexp.learning.off_policy.control
  goal: control
  visit: every # first or every
  ties: random # random or first
  truncation: cut # at the cap: cut, or bootstrap from the estimate
  off_policy: true
  sampling: weighted
  starts: task # task or exploring
  initial_value: 0.0
