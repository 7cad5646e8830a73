# @package _global_
# Sutton and Barto's exercise 5.12: learn to take a right turn fast, and draw the trajectories.
defaults:
  - override /env: racetrack

env:
  max_steps: 200

checkpoints: 25

cases:
  - {algorithm: mc_recency}
  - {algorithm: mc_control, schedule: constant}
  # It learns only from an episode's greedy tail. So it must explore little, and start below every
  # return, or an untried action would look best and cut the tail short.
  - algorithm: off_policy_control
    schedule: constant
    schedule.value: 0.05
    algorithm.initial_value: -200
    algorithm.truncation: cut

tracking:
  experiment: racetrack

report:
  out: reports/racetrack
  title: The racetrack
  y_limits: [-60, -8]
  labels:
    mc_recency: default
    mc_control: on-policy
    off_policy_control: off-policy
