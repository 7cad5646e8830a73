# (c / (c + k))^p in episode k: a slow decay that never stops exploring.
name: power
_target_: mcexp.learning.schedules.power
c: 1000
p: 0.5
