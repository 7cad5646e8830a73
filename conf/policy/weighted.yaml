# The legal actions in proportion to their weights, which are the same in every state.
name: weighted
_target_: mcexp.policies.fixed.weighted
weights: ??? # one for each action, such as [6,1]
