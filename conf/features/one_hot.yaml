# A feature for each state, which makes a linear learner tabular.
name: one_hot
_target_: mcexp.features.named.one_hot
