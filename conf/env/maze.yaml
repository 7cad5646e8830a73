# Your own maze. Entering a goal pays 1.
name: maze
_target_: mcexp.envs.mazes.maze
map: # rows of S (start), G (goal), # (wall), and . or a space (floor)
  - "S..#."
  - ".#.#."
  - ".#..."
  - "...#G"
path: null # a text file of such rows, in place of map
slip: 0.0 # the chance that a move goes one of the three other ways
step_reward: 0.0 # for each step that does not enter a goal
gamma: 0.95
max_steps: 10000
