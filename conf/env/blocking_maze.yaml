# A maze whose short way closes during training (Sutton and Barto, example 8.2).
name: blocking_maze
_target_: mcexp.envs.mazes.blocking_maze
change_at: 1000 # in the unit of the budget; the book's is steps=3000
gamma: 0.95
max_steps: 10000
