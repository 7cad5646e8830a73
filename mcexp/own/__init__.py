"""The user's own code: running it as its files are now, noting what it reads, and describing what it does."""
