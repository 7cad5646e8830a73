# The Dyna maze (Sutton and Barto, example 8.1).
name: dyna_maze
_target_: mcexp.envs.mazes.dyna_maze
gamma: 0.95
max_steps: 10000
