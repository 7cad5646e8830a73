# @package _global_
# Sutton and Barto's Figure 8.4: when the short way closes, Dyna-Q+ finds the new one sooner than Dyna-Q.
# The book gives no step size, number of planning steps or kappa; these are ours.
defaults:
  - override /env: blocking_maze
  - override /schedule: constant

step_size:
  value: 1.0

algorithm:
  planning_steps: 10

trials: 200
steps: 3000

hydra:
  sweeper:
    params:
      algorithm: dyna_q,dyna_q_plus

tracking:
  experiment: figure_8_4

report:
  out: reports/figure_8_4
  title: The blocking maze
  metric: episode # each pays 1
  rename:
    blocking_maze: Blocking maze
    dyna_q: Dyna-Q
    dyna_q_plus: Dyna-Q+
    episode: Cumulative reward
