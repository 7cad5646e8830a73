"""What the book and its papers have: update rules, exploration rules, schedules and step sizes."""
