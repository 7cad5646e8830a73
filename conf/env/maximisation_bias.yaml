# Noisy rewards that mislead a maximum (Sutton and Barto, example 6.7).
name: maximisation_bias
_target_: mcexp.envs.maximisation_bias.maximisation_bias
actions: 10 # in state B
gamma: 1.0
max_steps: 2
