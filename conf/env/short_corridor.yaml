# A corridor whose cells look alike (Sutton and Barto, example 13.1).
name: short_corridor
_target_: mcexp.envs.short_corridor.short_corridor
gamma: 1.0
max_steps: 1000
