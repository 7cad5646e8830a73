# Your own model: an .npz of arrays, or a YAML or CSV list of transitions.
name: file
_target_: mcexp.envs.file.from_file
path: ???
start: null # one state to start in; null leaves it to the file
gamma: 1.0
max_steps: 10000
