# The windy gridworld (Sutton and Barto, example 6.5).
name: windy
_target_: mcexp.envs.gridworlds.windy
gamma: 1.0
max_steps: 10000
