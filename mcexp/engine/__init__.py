"""The agent's tables, the episode loop and random streams: what the parts in `learning` are run by."""
