# Actions in proportion to exp(Q / temperature); the schedule gives the temperature.
name: softmax
_target_: mcexp.learning.exploration.softmax
