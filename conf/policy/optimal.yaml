# An exact optimal policy. Among ties: the fewest expected steps to the end, then the lowest index.
name: optimal
_target_: mcexp.policies.fixed.optimal
