# @package _global_
# Evaluate `policy` from the episodes of `behaviour` (Sutton and Barto, 5.5 to 5.9).
defaults:
  - override /behaviour: uniform

algorithm:
  name: off_policy_prediction
  _target_: mcexp.learning.off_policy.${.sampling}
  goal: prediction
  learn: v # v or q
  visit: first # first or every
  truncation: bootstrap # at the cap: cut, or bootstrap from the estimate
  off_policy: true
  # weighted, ordinary, per_decision, discounting_aware, weighted_per_decision, doubly_robust,
  # weighted_doubly_robust, fitted_q or marginalised
  sampling: weighted
  starts: task # task or exploring
  initial_value: 0.0
