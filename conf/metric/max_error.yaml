# The largest error of the values.
_target_: mcexp.metrics.max_error
title: Largest error
direction: lower
bounds: [0, null]
