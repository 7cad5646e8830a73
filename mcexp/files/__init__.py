"""The shared readers of users' files, and the one way to match a label."""
