# c / (c + N(s)): each state explores less as it is visited more.
name: visits
_target_: mcexp.learning.schedules.visits
c: 100
