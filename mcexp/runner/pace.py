"""Playing in short slices, so that Ctrl-C and a deadline are soon obeyed."""

import threading
import time
from math import inf

from mcexp.engine.program import Trials

SLICE_SECONDS = 0.05


class StoppedError(Exception):
    """The run was interrupted while this batch was unfinished."""


class Pace:
    """One for each thread. It learns how many steps fill a slice, whatever a step costs."""

    def __init__(self, stop: threading.Event) -> None:
        self._stop, self._allowance = stop, 4

    def __call__(self, running: Trials, unit: str, position: int, deadline: float = inf) -> bool:
        """Whether all the trials reached the position."""
        while not self._stop.is_set():
            began = time.perf_counter()
            if running.advance(**{unit: position}, allowance=self._allowance):
                return True
            ended = time.perf_counter()
            self._allowance = max(1, int(self._allowance * min(16.0, SLICE_SECONDS / (ended - began))))
            if ended >= deadline:
                return False
        raise StoppedError
