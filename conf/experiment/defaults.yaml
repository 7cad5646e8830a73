# @package _global_
# Is the default, with no setting but env=, as good as the textbook's settings with their 1/N steps?
hydra:
  sweeper:
    params:
      env: frozen_lake,frozen_lake_8x8,cliff,taxi,blackjack

cases:
  - {algorithm: mc_recency}
  - {algorithm: mc_control, schedule: "constant,glie", schedule.value: "0.1,0.2,0.5"} # each task has its own best

tracking:
  experiment: defaults

report:
  out: reports/defaults
  title: The default against the textbook's settings
  width: page
  metric:
    greedy_return:
    regret: {log_y: true}
  baseline: mc_recency
  labels:
    mc_recency: default
    schedule.value=0.1: ε = 0.1, 1/N
    schedule.value=0.2: ε = 0.2, 1/N
    schedule.value=0.5: ε = 0.5, 1/N
    schedule=glie: GLIE, 1/N
