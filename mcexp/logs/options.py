"""The choices that decide an estimate."""

from dataclasses import dataclass
from numbers import Real
from typing import get_args

from mcexp.bounds import Between
from mcexp.errors import McexpError
from mcexp.learning.off_policy import Sampling

VISITS = ("first", "every")
SAMPLINGS = get_args(Sampling)
WEIGHTED = ("weighted", "discounting_aware")
CUTS = ("bootstrap", "bootstrap_known", "drop", "finished")
LEARNS = ("v", "q")


@dataclass(frozen=True)
class Options:
    visit: str = "first"
    gamma: float = 1.0
    alpha: float | None = None  # None: the sample average
    sampling: str | None = None  # None: on-policy, or weighted once there is a target
    cut: str | None = None  # None: bootstrap, and refuse to guess whether an episode was cut
    learn: str = "v"

    def __post_init__(self) -> None:
        for name, allowed in {"visit": VISITS, "sampling": SAMPLINGS, "cut": CUTS, "learn": LEARNS}.items():
            value = getattr(self, name)
            if value not in allowed and value is not getattr(Options, name):
                raise McexpError(f"{name} cannot be {value!r}; choose {', '.join(allowed)}")
        for name, bounds in {"gamma": Between(0, 1), "alpha": Between(0, 1, low_open=True)}.items():
            value = getattr(self, name)
            if value is not getattr(Options, name) and not (isinstance(value, Real) and float(value) in bounds):
                raise McexpError(f"{name} cannot be {value!r}; give a number {bounds}")
