"""What the book has: update rules, exploration rules, schedules and step sizes."""
