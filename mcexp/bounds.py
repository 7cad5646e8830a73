"""Types for settings. A part's signature is its schema: the config is checked against these annotations."""

from dataclasses import dataclass
from enum import IntEnum
from math import inf
from typing import Annotated, Any, Literal

MAX_STEPS = 10_000_000  # of one episode


@dataclass(frozen=True)
class Between:
    """The numbers from `low` to `high`, both included unless `low_open`."""

    low: float
    high: float = inf
    low_open: bool = False

    def __get_pydantic_core_schema__(self, kind: Any, handler: Any) -> Any:
        return (
            handler(kind) | {"gt" if self.low_open else "ge": self.low} | ({"le": self.high} if self.high < inf else {})
        )

    def __str__(self) -> str:
        low, high = f"{self.low:,}", f"{self.high:,}"
        start = f"above {low}" if self.low_open else f"at least {low}"
        return start if self.high == inf else f"{start} and at most {high}"


class Option(IntEnum):
    """A setting that is typed as a member's name, and reaches compiled code as that member's number."""

    @classmethod
    def __get_pydantic_core_schema__(cls, kind: Any, handler: Any) -> Any:
        return handler(Literal[tuple(cls.__members__)])


Probability = Annotated[float, Between(0, 1)]
Positive = Annotated[float, Between(0, low_open=True)]
NonNegative = Annotated[float, Between(0)]
Share = Annotated[float, Between(0, 1, low_open=True)]
Count = Annotated[int, Between(1)]
Index = Annotated[int, Between(0)]
Discount = Probability
EpisodeCap = Annotated[int, Between(1, MAX_STEPS)]
