# @package _global_
# Value iteration with upper confidence bounds (Azar, Osband and Munos, 2017).
# Planning one episode takes up to env.max_steps x states^2 x actions operations, so keep the cap short.
algorithm:
  name: ucbvi
  _target_: mcexp.learning.model_based.ucbvi
  goal: control
  bonus: simplified # 1/sqrt(n) + h/n; or hoeffding, h/sqrt(n)
  scale: 1.0 # of the bonus
  max_reward: 1.0 # the most that a step is thought to pay, until more is seen
  truncation: bootstrap # at the cap: learn where the last step led, or cut
  starts: task # task or exploring
