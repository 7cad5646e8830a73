# @package _global_
# Sutton and Barto's exercise 5.12: learn to take a right turn fast, and draw the trajectories.
defaults:
  - override /env: racetrack

env:
  max_steps: 200

checkpoints: 20

cases:
  - {algorithm: mc_control, schedule: constant}
  - {algorithm: mc_recency}

tracking:
  experiment: racetrack

report:
  out: reports/racetrack
  title: The racetrack
