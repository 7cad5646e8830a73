"""Python's work on every core, in forked copies of this process, which need import and compile nothing again.

Forking is safe only on Linux, and with no other thread about. Elsewhere the work is simply done here.
"""

import gc
import os
import signal
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, TypeVar

T = TypeVar("T")
WORTH_FORKING = 2.0  # seconds of work
POLL_SECONDS = 0.1
ENDINGS = {signal.SIGINT, signal.SIGTERM}
_is_copy = False


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1 and not _is_copy and usable_cores() > 1


@contextmanager
def copies(works: Sequence[Callable[[], object]]) -> Iterator[None]:
    """A process for each of `works`, which ends in silence: with its work, with the block, or with its parent."""
    children: list[int] = []
    watched, held = os.pipe()
    try:
        for work in works:
            _flush()
            held_before = signal.pthread_sigmask(signal.SIG_BLOCK, ENDINGS)  # or a copy could run the parent's code
            # BLAS's threads, of which Python warns, do survive. If there is no room for a copy, its work is left.
            with suppress(OSError), warnings.catch_warnings(action="ignore"):
                if (child := os.fork()) == 0:
                    _live_as_copy(work, watched, held)
                children.append(child)
            signal.pthread_sigmask(signal.SIG_SETMASK, held_before)
        yield
    finally:
        for child in children:
            with suppress(OSError):  # a program may have its children cleared away for it
                os.kill(child, signal.SIGTERM)
        for child in children:
            with suppress(OSError):
                os.waitpid(child, 0)
        os.close(held)
        os.close(watched)


def _flush() -> None:
    sys.stdout.flush()
    sys.stderr.flush()


def _live_as_copy(work: Callable[[], object], watched: int, held: int) -> None:
    global _is_copy

    def end_with_parent() -> None:
        os.read(watched, 1)  # which returns once nobody holds the pipe's other end
        os._exit(1)

    try:
        _is_copy = True
        gc.freeze()  # or a search for garbage would touch, and so copy, every page
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        os.setsid()  # the parent alone passes a signal on, as SIGTERM, since a second would cut the tidying up short
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, ENDINGS)
        os.close(held)
        threading.Thread(target=end_with_parent, daemon=True).start()
        work()
    finally:
        os._exit(0)  # what it inherited is the parent's to flush and close


def shared_out(tasks: Sequence[Callable[[], T]], processes: int) -> Iterator[tuple[int, T] | None]:
    """Each task's number and result as it comes, and None now and then meanwhile.

    It stops early if a task fails or a copy dies. The caller then does what is left, and so meets any error itself.
    """
    waiting, pipes = deque(range(len(tasks))), [Pipe() for _ in range(min(processes, len(tasks)))]

    def serve(own: Connection) -> None:
        for end in (end for pair in pipes for end in pair if end is not own):
            end.close()
        while True:
            number = own.recv()
            found = tasks[number]()
            _flush()
            own.send((number, found))

    with copies([partial(serve, theirs) for _, theirs in pipes]), ExitStack() as stack:
        busy: list[Any] = [ours for ours, _ in pipes]
        for ours, theirs in pipes:
            theirs.close()
            stack.callback(ours.close)  # which ends even a copy that has missed its signal
            with suppress(OSError):  # then its answer is the end of the pipe
                ours.send(waiting.popleft())
        while busy:
            ready: list[Any] = wait(busy, POLL_SECONDS)
            for ours in ready:
                busy.remove(ours)
                try:
                    found = ours.recv()
                except (EOFError, OSError):
                    waiting.clear()
                    continue
                if waiting:
                    with suppress(OSError):
                        ours.send(waiting.popleft())
                        busy.append(ours)
                yield found
            if not ready:
                yield None


def results_of(tasks: Sequence[Callable[[], T]], processes: int | None = None) -> list[T]:
    """`[task() for task in tasks]`, sooner where that can be done. The tasks must change nothing that others read."""
    shares = min(processes or usable_cores(), len(tasks)) > 1 and can_fork()
    found = dict(filter(None, shared_out(tasks, processes or usable_cores()))) if shares else {}
    return [found[number] if number in found else task() for number, task in enumerate(tasks)]
