# Darts at a quarter circle: the value of the one state is pi.
name: pi
_target_: mcexp.envs.darts.pi
gamma: 1.0
max_steps: 1
rollouts: 20 # episodes that score each checkpoint, where there is no table
