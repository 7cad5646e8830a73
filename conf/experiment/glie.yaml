# @package _global_
# Greedy, constant and GLIE exploration on the lake, with Monte Carlo control as much teaching code has it:
# every visit is credited with the whole episode's return, and ties go to the first action.
defaults:
  - override /env: frozen_lake
  - override /algorithm: mc_episode_sum

env:
  gamma: 1.0 # so that the whole episode's return is the return of each step

hydra:
  sweeper:
    params:
      schedule: greedy,constant,glie

tracking:
  experiment: glie

report:
  out: reports/glie
  title: Greedy, constant and GLIE exploration
  labels:
    schedule=greedy: greedy
    schedule=constant: ε = 0.1
    schedule=glie: GLIE
