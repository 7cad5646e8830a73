# The highest Q + c sqrt(ln t / N); the schedule gives c.
name: ucb
_target_: mcexp.learning.exploration.ucb
