# The task's own features, and one-hot where it has none.
name: task
_target_: mcexp.features.named.of_task
