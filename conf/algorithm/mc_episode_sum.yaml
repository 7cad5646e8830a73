# @package _global_
# Every visit is credited with the whole episode's return, as much teaching code does.

algorithm:
  name: mc_episode_sum
  _target_: mcexp.learning.monte_carlo.episode_sum
  goal: control
  visit: every # first or every
  ties: first # random or first
  truncation: cut # at the cap: cut, or bootstrap from the estimate
  starts: task # task or exploring
  initial_value: 0.0
