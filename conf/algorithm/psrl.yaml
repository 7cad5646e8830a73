# @package _global_
# Posterior sampling (Osband, Russo and Van Roy, 2013).
# Planning one episode takes env.max_steps x states^2 x actions operations, so keep the cap short.
algorithm:
  name: psrl
  _target_: mcexp.learning.model_based.psrl
  goal: control
  prior: 1.0 # the Dirichlet prior's total, shared equally among the next states
  reward_prior: normal # normal or normal_gamma
  truncation: bootstrap # at the cap: learn where the last step led, or cut
  starts: task # task or exploring
