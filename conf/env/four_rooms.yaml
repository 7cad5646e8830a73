# Four rooms joined by hallways (Sutton, Precup and Singh, 1999).
name: four_rooms
_target_: mcexp.envs.mazes.four_rooms
goal: [7, 9] # row and column; this is the east hallway
slippery: true # a move goes one of the three other ways one time in three
gamma: 0.9
max_steps: 10000
