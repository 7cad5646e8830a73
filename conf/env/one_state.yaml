# One state that loops or ends (Singh and Sutton, 1996).
name: one_state
_target_: mcexp.envs.one_state.one_state
stay: 0.8 # the chance of looping
reward: 1.0 # for a loop
noise: 0.0 # its standard deviation
last_reward: 1.0 # for the ending
last_noise: 0.0
gamma: 1.0
max_steps: 1000
