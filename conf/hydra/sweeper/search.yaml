# Optuna's Bayesian search (the optuna extra), for the best return or the least error.
defaults:
  - optuna

n_trials: 30 # jobs to try; each runs `trials` trials
n_jobs: 1 # proposed at a time; raise it with a parallel launcher
