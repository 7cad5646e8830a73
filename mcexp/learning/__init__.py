"""The episode loop and the small parts that are compiled into it."""
