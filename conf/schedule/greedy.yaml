# No exploration at all.
name: greedy
_target_: mcexp.learning.schedules.greedy
