# How often one action was taken in one state, since the last checkpoint.
_target_: mcexp.metrics.action_share
title: Share of the action
direction: null
bounds: [0, 1]
state: ???
action: ???
