# The share of the actions taken since the last checkpoint that were optimal.
_target_: mcexp.metrics.optimal_action_share
title: Share of optimal actions
direction: higher
bounds: [0, 1]
