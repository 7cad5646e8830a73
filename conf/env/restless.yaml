# The ten-armed testbed, whose means are drawn anew from time to time.
name: restless
_target_: mcexp.envs.bandit.restless
arms: 10
noise: 1.0 # standard deviation of a reward
period: 500 # pulls between changes
changes: 3
gamma: 1.0
max_steps: 1
