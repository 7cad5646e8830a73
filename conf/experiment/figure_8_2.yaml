# @package _global_
# Sutton and Barto's Figure 8.2: the more that Dyna-Q plans, the fewer episodes it needs in the maze.
defaults:
  - override /env: dyna_maze
  - override /algorithm: dyna_q
  - override /schedule: constant

trials: 300
episodes: 50

hydra:
  sweeper:
    params:
      algorithm.planning_steps: 0,5,50

tracking:
  experiment: figure_8_2

report:
  out: reports/figure_8_2
  title: The Dyna maze
  metric: episode_length
  summary: sum
  x_limits: [2, 50] # the first episode is the same for all
  y_limits: [0, 800]
  rename:
    dyna_maze: Dyna maze
    algorithm.planning_steps: planning steps
