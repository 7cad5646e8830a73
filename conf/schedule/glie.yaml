# min(1, c / (k + 1)) in episode k: greedy in the limit, with infinite exploration.
name: glie
_target_: mcexp.learning.schedules.glie
c: 10000
