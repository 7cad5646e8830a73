"""Environments that only Python can step, called back from the same compiled loop."""

import ctypes
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from mcexp.engine.compile.primitives import Callback, call_back
from mcexp.engine.part import Part
from mcexp.mdp.task import LiveEnvironment

RESET, TERMINATED = -1, -1
REWARD, TRUNCATED = 0, 1


def first_seed(streams: NDArray[np.uint64]) -> int:
    """What a trial's environment is made with, and first reset with."""
    return int(streams[0, 0] >> np.uint64(33))


def reset_live(address: int) -> int:
    return max(call_back(address, RESET), 0)


def step_live(action: int, address: int, mailbox: NDArray[np.float64]) -> tuple[int, float, bool]:
    next_state = call_back(address, action)
    return next_state, mailbox[REWARD], next_state == TERMINATED


def truncated_live(mailbox: NDArray[np.float64]) -> bool:
    return mailbox[TRUNCATED] != 0


class Bridge:
    """One environment behind a C function pointer.

    An exception cannot cross compiled code, so it is kept, every episode then ends at once, and `check`
    raises it when the loop has returned.
    """

    def __init__(self, environment: LiveEnvironment, seed: int, narrow: Callable[[int, Sequence[int]], None]) -> None:
        self._errors: list[BaseException] = []
        errors, seeds, step = self._errors, [seed], environment.step
        mailbox, masks = np.zeros(2), getattr(environment, "masks", {})
        slots: memoryview[float] = mailbox.data.cast("B").cast("d")  # several times quicker to write

        def call(action: int) -> int:
            if errors:
                return TERMINATED
            try:
                if action == RESET:
                    next_state, terminated = environment.reset(seeds.pop() if seeds else None), False
                else:
                    next_state, slots[REWARD], terminated, slots[TRUNCATED] = step(action)
                if next_state in masks and not terminated:
                    narrow(next_state, masks[next_state])
            except BaseException as error:
                errors.append(error)
                return TERMINATED
            return TERMINATED if terminated else next_state

        self._callback = Callback(call)
        address = ctypes.cast(self._callback, ctypes.c_void_p).value
        self.parts: Sequence[Part] = (
            Part(reset_live, {"address": address}),
            Part(step_live, {"address": address, "mailbox": mailbox}),
            Part(truncated_live, {"mailbox": mailbox}),
        )

    def check(self) -> None:
        if self._errors:
            raise self._errors[0]
