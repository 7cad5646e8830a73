# Cliff walking (Sutton and Barto, example 6.6).
name: cliff
_target_: mcexp.envs.cliff.cliff
slippery: false # a move goes astray, to either side, two times in three
gamma: 1.0
max_steps: 200
