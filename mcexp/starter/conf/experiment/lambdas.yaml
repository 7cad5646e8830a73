# @package _global_
# Does the lambda-return beat plain Monte Carlo on the lake? Run with: mcexp experiment=lambdas
defaults:
  - override /step_size: harmonic

episodes: 20000

hydra:
  sweeper:
    params:
      algorithm: mc_control,lambda_return
      algorithm.lam: 0.7,0.9

tracking:
  experiment: lambdas

report:
  out: report
