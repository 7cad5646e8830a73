# @package _global_
# Sutton and Barto's example 6.2: on the random walk, TD(0) learns faster than constant-alpha Monte Carlo.
defaults:
  - override /env: random_walk
  - override /step_size: constant

algorithm:
  initial_value: 0.5

trials: 100
episodes: 100

cases:
  - {algorithm: mc_prediction, algorithm.visit: every, step_size.value: "0.01,0.02,0.04"}
  - {algorithm: td0, step_size.value: "0.05,0.1,0.15"}

tracking:
  experiment: mc_vs_td

report:
  out: reports/mc_vs_td
  title: Monte Carlo against TD(0)
  labels:
    step_size.value=0.01: MC, α = 0.01
    step_size.value=0.02: MC, α = 0.02
    step_size.value=0.04: MC, α = 0.04
    step_size.value=0.05: TD, α = 0.05
    step_size.value=0.1: TD, α = 0.1
    step_size.value=0.15: TD, α = 0.15
