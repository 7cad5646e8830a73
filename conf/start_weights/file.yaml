# How often exploring starts begin with each pair: a table of state,action,weight, or any form of policy file.
name: file
_target_: mcexp.policies.start_weights.from_file
path: ???
