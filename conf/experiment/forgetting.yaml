# @package _global_
# In control, early returns come from poor policies, and 1/N steps never forget them. Do other steps help?
defaults:
  - override /algorithm: mc_control

checkpoints: 50

hydra:
  sweeper:
    params:
      env: frozen_lake,frozen_lake_8x8,cliff,taxi,blackjack
      step_size: sample_average,polynomial,harmonic

tracking:
  experiment: forgetting

report:
  out: reports/forgetting
  title: Step sizes that forget, against 1/N
  width: page
  baseline: sample_average
  labels:
    sample_average: 1/N
    polynomial: polynomial, w = 0.75
    harmonic: harmonic, c = 8
