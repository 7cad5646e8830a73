"""Stopping on time: signals that unwind like Ctrl-C, and calls that may hang."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")


class Terminated(KeyboardInterrupt):
    """SIGTERM, which is how schedulers and `kill` say Ctrl-C."""


def _terminate(*_: object) -> NoReturn:
    raise Terminated


def _interrupt_again(otherwise: Callable[[Any], object], lost: Any) -> None:
    """Python would print and drop an interrupt that lands in a finaliser."""
    if not issubclass(lost.exc_type, KeyboardInterrupt):
        otherwise(lost)
        return
    number = signal.SIGTERM if issubclass(lost.exc_type, Terminated) else signal.SIGINT
    threading.Timer(0.01, signal.raise_signal, [number]).start()


@contextmanager
def terminable() -> Iterator[None]:
    """Raise `Terminated` on SIGTERM, unless the program handles that signal itself, and lose no interrupt."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    if is_ours := signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _terminate)
    usual, sys.unraisablehook = sys.unraisablehook, partial(_interrupt_again, sys.unraisablehook)
    try:
        yield
    finally:
        sys.unraisablehook = usual
        if is_ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


@contextmanager
def held_back() -> Iterator[None]:
    """Obey a first Ctrl-C or SIGTERM only after the block. A second is obeyed at once."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if on_main_thread}
    usual = {number: handler for number, handler in usual.items() if callable(handler)}
    held: list[Any] = []

    def release(*arrived: object) -> None:
        held.extend(arrived[:1])
        for number, handler in usual.items():
            signal.signal(number, handler)

    for number in usual:
        signal.signal(number, release)
    try:
        yield
    finally:
        release()
        for arrived in held:
            signal.raise_signal(arrived)


def within(seconds: float, call: Callable[[], T]) -> T:
    """The result of `call`, or TimeoutError. An abandoned call does not keep the process alive."""
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return outcome.result(seconds)
