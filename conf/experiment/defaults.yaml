# @package _global_
# Is the default, with no setting but env=, as good as the textbook's settings with their 1/N steps?
hydra:
  sweeper:
    params:
      env: frozen_lake,frozen_lake_8x8,cliff,taxi,blackjack

cases:
  - {algorithm: mc_recency}
  - {algorithm: mc_control, schedule: "constant,glie"}

tracking:
  experiment: defaults

report:
  out: reports/defaults
  title: The default against the textbook's settings
  width: page
  baseline: mc_recency
  labels:
    mc_recency: default
    schedule=constant: ε = 0.1, 1/N
    schedule=glie: GLIE, 1/N
