# A 4x4 grid with a local optimum.
name: two_goals
_target_: mcexp.envs.gridworlds.two_goals
near: 1.0 # the reward two steps from the start
far: 5.0 # the reward six steps away
gamma: 0.9
max_steps: 10000
