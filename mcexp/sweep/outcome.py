"""How one job of a sweep ended."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mcexp.result import Result
    from mcexp.stats.headline import Headline


@dataclass(frozen=True)
class Outcome:
    name: str
    run_id: str | None = None
    headline: Headline | None = None
    notes: tuple[str, ...] = ()
    error: str | None = None
    skipped: bool = False  # it had finished before this command
    result: Result | None = field(default=None, compare=False)  # only if a caller wants it, and no store has it

    @property
    def status(self) -> str:
        return "failed" if self.error else "skipped" if self.skipped else "done"

    def announced(self) -> Outcome:
        print(f"{self.status:>7}  {self.name}\n", end="", flush=True)  # in one write, since processes share the stream
        return self

    def __float__(self) -> float:
        """The job's scalar for sweepers: the mean of what it is judged by."""
        return self.headline.mean if self.headline else float("nan")
