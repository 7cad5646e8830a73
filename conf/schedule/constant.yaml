# The same value throughout.
name: constant
_target_: mcexp.learning.schedules.constant
value: 0.1
