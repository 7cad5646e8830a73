"""From a store to a folder that others can check, and back."""
