"""Scripts that a researcher might write in place of mcexp, for the benchmark to time as whole processes."""

import argparse

# Python 3.14 rejects the lazy help text of one of Hydra's flags.
argparse.ArgumentParser._check_help = lambda *_: None
