"""The command, with a pause before each trial, so that a test has time to interrupt it."""

import sys
import time

from mcexp.cli import main
from mcexp.runner import trials

run_batch = trials.run_batch


def after_a_pause(*arguments):
    time.sleep(0.25)
    return run_batch(*arguments)


if __name__ == "__main__":
    trials.plan_batches = lambda _, missing: [range(trial, trial + 1) for trial in missing]
    trials.run_batch = after_a_pause
    sys.exit(main())
