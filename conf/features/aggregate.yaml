# State aggregation: equal runs of consecutive non-terminal states share a feature.
name: aggregate
_target_: mcexp.features.named.aggregate
groups: 10
