# @package _global_
# Every off-policy estimator's squared error against the number of episodes, on a short task and a long one.
defaults:
  - override /algorithm: off_policy_prediction

trials: 100
episodes: 1000
checkpoints: 13
spacing: log

hydra:
  sweeper:
    params:
      algorithm.sampling: ordinary,weighted,per_decision,weighted_per_decision,discounting_aware,doubly_robust,weighted_doubly_robust,marginalised,fitted_q

cases:
  - {env: blackjack, env.start: "[13,2,true]", policy: stick_20}
  - {env: river_swim, env.gamma: 0.9, env.max_steps: 140, policy: weighted, policy.weights: "[1,3]"}

tracking:
  experiment: off_policy_estimators

report:
  out: reports/off_policy_estimators
  title: Off-policy estimators
  metric: start_squared_error
  log_y: true
  labels:
    sampling=ordinary: ordinary
    sampling=weighted: weighted
    sampling=per_decision: per-decision
    sampling=weighted_per_decision: weighted per-decision
    sampling=discounting_aware: discounting-aware
    sampling=doubly_robust: doubly robust
    sampling=weighted_doubly_robust: weighted doubly robust
    sampling=marginalised: marginalised
    sampling=fitted_q: fitted Q
