# A random model, drawn anew for each trial.
name: garnet
_target_: mcexp.envs.garnet.garnet
states: 30
actions: 4
branching: 3 # the next states that each action can lead to
gamma: 0.9
max_steps: 100
