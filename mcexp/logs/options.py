"""The choices that decide an estimate."""

from dataclasses import dataclass
from typing import Literal, get_args

from mcexp.bounds import Discount, Share
from mcexp.learning.off_policy import Sampling
from mcexp.schema import arguments, checked

Visit = Literal["first", "every"]
Cut = Literal["bootstrap", "bootstrap_known", "drop", "finished"]
Learn = Literal["v", "q"]
VISITS, SAMPLINGS, CUTS, LEARNS = map(get_args, (Visit, Sampling, Cut, Learn))
WEIGHTED = ("weighted", "discounting_aware")


@dataclass(frozen=True)
class Options:
    visit: Visit = "first"
    gamma: Discount = 1.0
    alpha: Share | None = None  # None: the sample average
    sampling: Sampling | None = None  # None: on-policy, or weighted once there is a target
    cut: Cut | None = None  # None: bootstrap, and refuse to guess whether an episode was cut
    learn: Learn = "v"


def estimate_options(**given: object) -> Options:
    return Options(**checked(given, arguments(Options), ""))
