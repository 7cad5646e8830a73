"""Fixed policies, as probabilities `[state, action]` over all of a task's states."""
