# The exact return of the policy that acts, exploration included.
_target_: mcexp.metrics.acting_return
title: Exact return while exploring
direction: higher
bounds: null
