# @package _global_
# DeepSea against its size: ε-greedy soon stops finding the prize, and directed exploration goes on finding it.
defaults:
  - override /env: deep_sea

trials: 20
episodes: 1000

hydra:
  sweeper:
    params:
      env.size: 3,4,5,6,7,8

cases:
  - {algorithm: q_learning, schedule: constant}
  - {algorithm: psrl}
  - {algorithm: ucbvi}

tracking:
  experiment: deep_sea

report:
  out: reports/deep_sea
  title: DeepSea against its size
  metric: cumulative_regret
  x: env.size
  log_y: true
  rename:
    deep_sea: DeepSea
    env.size: size
    q_learning: $\varepsilon$-greedy Q-learning
    psrl: PSRL
    ucbvi: UCBVI
