# Your own model: an .npz of arrays, a YAML or CSV list of transitions, or Gymnasium's P as JSON.
name: file
_target_: mcexp.envs.file.from_file
path: ???
start: null # one state to start in; null leaves it to the file
gamma: 1.0 # unless you set it, an .npz that has a `discount` decides
max_steps: 10000
