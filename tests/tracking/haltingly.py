"""The command, with a pause and a short turn for each checkpoint, so that a test can watch it and interrupt it."""

import sys
import time

from mcexp.cli import main
from mcexp.runner.batch import Cohort
from mcexp.tracking import series

play = Cohort.play


def after_a_pause(cohort, _):
    time.sleep(0.1)
    return play(cohort, 0)


if __name__ == "__main__":
    Cohort.play, series.EVERY_SECONDS = after_a_pause, 0.3
    sys.exit(main())
