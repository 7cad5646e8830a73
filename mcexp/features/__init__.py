"""Features, as arrays `[state, feature]` over a task's labelled states. Those that are mostly zeros are sparse."""
