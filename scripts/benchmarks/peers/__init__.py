"""What a researcher might write in place of mcexp: scripts to time as whole processes, and a loop for each method."""

import argparse

# Python 3.14 rejects the lazy help text of one of Hydra's flags.
argparse.ArgumentParser._check_help = lambda *_: None
