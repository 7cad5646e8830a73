"""One module per environment: its rules, labels and layout."""
