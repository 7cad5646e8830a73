# @package _global_
# Monte Carlo tree search with the true model, before every move (Sutton and Barto, 8.11).
defaults:
  - override /schedule: greedy

algorithm:
  name: mcts
  _target_: mcexp.learning.tree_search.mcts
  goal: control
  simulations: 10 # before each move
  depth: 100 # the most steps of a simulation
  c: 1.0 # UCT's constant, in units of the range of the returns seen
  ties: random # random or first
  truncation: cut
  starts: task # task or exploring
  initial_value: 0.0
