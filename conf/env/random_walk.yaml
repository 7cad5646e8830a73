# The random walk (Sutton and Barto, example 6.2).
name: random_walk
_target_: mcexp.envs.random_walk.random_walk
size: 5 # states between the two ends
left_reward: 0.0 # for leaving on the left; leaving on the right pays 1
jump: 1 # a step goes to any of this many states on either side
gamma: 1.0
max_steps: 10000
