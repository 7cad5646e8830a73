# Boyan's chain, with its four features.
name: boyan
_target_: mcexp.envs.boyan.boyan
gamma: 1.0
max_steps: 12 # no episode is longer
