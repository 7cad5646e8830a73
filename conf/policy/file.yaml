# A CSV, YAML or .npy file with an action for each state, or a probability for each action.
name: file
_target_: mcexp.policies.file.from_file
path: ???
greedy: false # true if it holds action values, such as a run's q_table.csv
fill: false # true to act uniformly in the states that it leaves out
