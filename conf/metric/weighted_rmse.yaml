# The RMS error, weighted by the time that the acting policy spends in each state.
_target_: mcexp.metrics.weighted_rmse
title: Time-weighted RMS error
direction: lower
bounds: [0, null]
