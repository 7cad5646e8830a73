# A random action with probability epsilon, which the schedule gives.
name: epsilon_greedy
_target_: mcexp.learning.exploration.epsilon_greedy
