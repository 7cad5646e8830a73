"""From overrides to checked settings, and from settings to an experiment."""
