# @package _global_
# RiverSwim pays only those who explore on purpose: optimism and posterior sampling do, and ε-greedy does not.
defaults:
  - override /env: river_swim

trials: 100
episodes: 2000

cases:
  - {algorithm: q_learning, schedule: constant}
  - {algorithm: psrl}
  - {algorithm: ucbvi}

tracking:
  experiment: river_swim

report:
  out: reports/river_swim
  title: Regret on RiverSwim
  metric: cumulative_regret
  y_limits: [0, 400]
  rename:
    river_swim: RiverSwim
    q_learning: $\varepsilon$-greedy Q-learning
    psrl: PSRL
    ucbvi: UCBVI
