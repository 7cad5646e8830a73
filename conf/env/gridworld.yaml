# A 4x4 grid with two exits (Sutton and Barto, example 4.1).
name: gridworld
_target_: mcexp.envs.gridworlds.gridworld
gamma: 1.0
max_steps: 10000
