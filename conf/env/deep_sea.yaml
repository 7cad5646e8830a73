# bsuite's DeepSea: one sequence of actions in 2^size finds the prize.
name: deep_sea
_target_: mcexp.envs.deep_sea.deep_sea
size: 10 # rows, columns, and steps in an episode
stochastic: false # going right fails one time in size, and the last row's end cells pay noise
mapping_seed: 0 # draws which action goes right in each cell, the same for every trial
gamma: 1.0
max_steps: null # null is size
