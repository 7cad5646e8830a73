# A k-armed bandit with Gaussian rewards (Sutton and Barto, 2.3).
name: bandit
_target_: mcexp.envs.bandit.bandit
arms: 10
means_seed: 0 # draws the means from N(0, 1), the same for every trial
means: null # your own, such as [0.1,0.5], in place of arms and means_seed
noise: 1.0 # standard deviation of a reward
gamma: 1.0
max_steps: 1
