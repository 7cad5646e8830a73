# One job on each core of this machine (the joblib extra).
defaults:
  - joblib

n_jobs: -1
batch_size: "1" # jobs differ in length, so hand them out one at a time
