# The action values that a doubly robust estimator starts from: a table of state,action,value.
name: file
_target_: mcexp.policies.action_values.from_file
path: ???
