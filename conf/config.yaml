defaults:
  - _self_
  - env: frozen_lake
  - schedule: power
  - exploration: epsilon_greedy
  - step_size: sample_average
  - policy: uniform
  - behaviour: null
  - features: task
  - start_weights: null
  - q_hat: null
  - algorithm: mc_recency
  - tracking: mlflow
  - experiment: null
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

seed: 0
trials: 50
episodes: 100000
steps: null # a budget in environment steps, in place of episodes
checkpoints: 100
spacing: even # of the checkpoints: even or log
metrics: [] # more to measure at each checkpoint, such as [max_error,acting_return]
snapshots: false # keep the tables at every checkpoint
workers: null # threads; null is every usable core
force: false # repeat a run that has already finished
debug: false # run the loop in plain Python, for a debugger

report:
  out: null # a folder: the command ends by writing its report there

# MLflow is the record, so Hydra writes no folders and no logs.
hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: .
    subdir: .
  job:
    name: mcexp
    chdir: false
