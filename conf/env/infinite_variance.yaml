# Sutton and Barto's example 5.5. Its target policy, always left, is policy=optimal.
name: infinite_variance
_target_: mcexp.envs.infinite_variance.infinite_variance
gamma: 1.0
max_steps: 10000
