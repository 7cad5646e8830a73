"""The command, with a pause before each trial, so that a test has time to interrupt it."""

import sys
import time

from mcexp.cli import main
from mcexp.runner import trials, turns

Cohort = turns.Cohort


def after_a_pause(*arguments):
    time.sleep(0.25)
    return Cohort(*arguments)


if __name__ == "__main__":
    trials.plan_batches = lambda _, missing: [range(trial, trial + 1) for trial in missing]
    turns.Cohort = after_a_pause
    sys.exit(main())
