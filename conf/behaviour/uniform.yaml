# Every legal action is equally likely.
name: uniform
_target_: mcexp.policies.fixed.uniform
