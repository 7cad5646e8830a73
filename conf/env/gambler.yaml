# The gambler's problem (Sutton and Barto, example 4.3).
name: gambler
_target_: mcexp.envs.gambler.gambler
p_heads: 0.4 # the chance of winning a stake
goal: 100 # the capital that wins
gamma: 1.0
max_steps: 10000
