# max(end, start * decay^k) in episode k.
name: exponential
_target_: mcexp.learning.schedules.exponential
start: 1.0
end: 0.01
decay: 0.9999
