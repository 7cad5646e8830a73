"""Batches take turns on threads, so that all the trials advance together, and their curves grow as they train.

A batch that waits for its next turn lies on a shelf, on disk. So waiting takes no memory, and outlives the process.
"""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import Protocol

from mcexp.files.own_code import active
from mcexp.forking import WORTH_FORKING, can_fork, shared_out
from mcexp.mdp.task import Live
from mcexp.result import Batch
from mcexp.runner.batch import Cohort
from mcexp.runner.experiment import Experiment
from mcexp.runner.pace import Pace, StoppedError
from mcexp.runner.scoring import rollout_method

ROUND_SECONDS = 1.5  # in which every batch has a turn, unless that would make turns too short
SHORTEST_TURN = 0.1
PAUSING_SHARE = 0.02  # of the time, at most
POLL_SECONDS = 0.1


class Shelf(Protocol):
    def paused(self) -> list[range]: ...

    def put(self, trials: range, saved: Batch) -> bool:
        """Whether it was kept."""

    def get(self, trials: range) -> Batch | None: ...


class Turns:
    def __init__(self, experiment: Experiment, batches: Sequence[range], shelf: Shelf | None) -> None:
        program = experiment.program
        self._experiment, self._shelf = experiment, None if isinstance(program.task.dynamics, Live) else shelf
        self._rollouts = None if program.task.model else rollout_method(program)
        self._waiting, self._stop = deque(batches), threading.Event()
        self._seconds = max(SHORTEST_TURN, ROUND_SECONDS * min(1, experiment.workers / max(1, len(batches))))
        self._played: dict[range, float] = dict.fromkeys(batches, 0.0)
        self._playing: dict[int, tuple[range, Cohort]] = {}  # by thread
        self._busy = 0.0  # the seconds that the latest turn took, less its setting up

    @property
    def played(self) -> float:
        """In whole trials."""
        return sum((self._played | {trials: cohort.played for trials, cohort in [*self._playing.values()]}).values())

    def news(self) -> Generator[Batch | None, None, None]:
        """Each batch as it pauses or finishes, and None now and then meanwhile. Close it to stop the threads."""
        if self._experiment.program.debug:  # a debugger wants the main thread
            yield None
            yield from self._work()
            return
        if not isinstance(self._experiment.program.task.dynamics, Live):
            yield from self._on_threads(self._experiment.workers)
            return
        # Python steps one environment at a time, whatever the threads. The first trial shows if processes would pay.
        later, self._waiting = list(self._waiting)[1:], deque(list(self._waiting)[:1])
        yield from self._on_threads(1)
        if min(self._experiment.workers, len(later)) > 1 and self._busy * len(later) > WORTH_FORKING and can_fork():
            yield from self._in_processes(later)
        self._waiting.extend(trials for trials in later if not self._played[trials])
        yield from self._on_threads(1)

    def _in_processes(self, batches: list[range]) -> Iterator[Batch | None]:
        def play(trials: range) -> Batch:
            files, self._waiting = active(), deque([trials])
            known = len(files.readings) if files else 0
            *_, finished = self._work()
            if files and len(files.readings) > known:
                raise StoppedError  # the parent must read those files itself, so that the run's record has them
            return finished

        for found in shared_out([partial(play, trials) for trials in batches], self._experiment.workers):
            if found:
                self._played[batches[found[0]]] = len(batches[found[0]])
            yield found[1] if found else None

    def _on_threads(self, most: int) -> Iterator[Batch | None]:
        arrivals: queue.SimpleQueue[Batch | BaseException | None] = queue.SimpleQueue()
        count = min(len(self._waiting), most)
        # Daemons, since a thread that is still compiling cannot be stopped.
        threads = [threading.Thread(target=self._work_for, args=[arrivals.put], daemon=True) for _ in range(count)]
        try:
            for thread in threads:
                thread.start()
            yield None
            while count:
                try:
                    arrival = arrivals.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    yield None
                    continue
                if isinstance(arrival, BaseException):
                    raise arrival
                count -= arrival is None
                yield arrival
        finally:
            if count:
                self._stop.set()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join(3 * POLL_SECONDS / len(threads))

    def _work_for(self, deliver: Callable[[Batch | BaseException | None], None]) -> None:
        """None says that this thread has no more to do."""
        try:
            for batch in self._work():
                deliver(batch)
            deliver(None)
        except BaseException as error:
            deliver(error)

    def _work(self) -> Iterator[Batch]:
        pace, seconds, has_compiled = Pace(self._stop), self._seconds, False
        while trials := self._next():
            with ExitStack() as cleanup:
                began = time.perf_counter()
                saved = self._shelf.get(trials) if self._shelf else None
                cohort = Cohort(self._experiment, self._rollouts, trials, pace, cleanup, saved)
                setting_up, has_compiled = has_compiled * (time.perf_counter() - began), True
                self._playing[threading.get_ident()] = trials, cohort
                started = time.perf_counter()
                while not (is_done := cohort.play(time.perf_counter() + max(seconds, setting_up / PAUSING_SHARE))):
                    began = time.perf_counter()
                    so_far, is_kept = cohort.so_far(), self._shelf and self._shelf.put(trials, cohort.saved())
                    seconds = max(self._seconds, (setting_up + time.perf_counter() - began) / PAUSING_SHARE)
                    yield so_far
                    if is_kept and self._waiting:
                        break
                self._played[trials], self._busy = cohort.played, time.perf_counter() - started
                del self._playing[threading.get_ident()]
                if is_done:
                    yield cohort.finished()
                else:
                    self._waiting.append(trials)
            del cohort, saved  # before the next is made

    def _next(self) -> range | None:
        with suppress(IndexError):
            return self._waiting.popleft()
        return None
