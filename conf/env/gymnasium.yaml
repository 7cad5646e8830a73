# Any Gymnasium environment with discrete actions.
name: gymnasium
_target_: mcexp.envs.gym.gymnasium
id: ??? # such as CartPole-v1, or my_module:MyEnv-v0
kwargs: {} # for its constructor: +env.kwargs.is_rainy=true
table: auto # use its table P where that is known to be the whole truth; or trust, or ignore
action_mask: auto # honour its masks, except Taxi's, which is only advice; or honour, or ignore
bins: null # for Box observations: how many, for all numbers or as a list
low: null # the range of each number; null is the space's, or else what random play covers
high: null
gamma: 0.99
max_steps: null # null is its registered cap, or else 10000
rollouts: 20 # episodes that score each checkpoint, where there is no table
