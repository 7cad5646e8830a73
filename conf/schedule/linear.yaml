# A straight line over the budget, in the budget's own unit.
name: linear
_target_: mcexp.learning.schedules.linear
start: 1.0
end: 0.0
over: 1.0 # the share of the budget that it takes to reach the end
