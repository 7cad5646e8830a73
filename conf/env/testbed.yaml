# The ten-armed testbed, with new means for each trial (Sutton and Barto, 2.3).
name: testbed
_target_: mcexp.envs.bandit.testbed
arms: 10
noise: 1.0 # standard deviation of a reward
gamma: 1.0
max_steps: 1
