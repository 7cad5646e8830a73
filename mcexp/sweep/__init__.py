"""Many jobs as one sweep, on Hydra's own launchers and sweepers."""
