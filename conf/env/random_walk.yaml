# The random walk (Sutton and Barto, example 6.2).
name: random_walk
_target_: mcexp.envs.random_walk.random_walk
size: 5 # states between the two ends
gamma: 1.0
max_steps: 10000
