"""The choices that decide an estimate."""

from dataclasses import dataclass
from typing import Literal, get_args

from mcexp.bounds import Discount, Share
from mcexp.errors import McexpError
from mcexp.learning.off_policy import Offline, Sampling
from mcexp.schema import arguments, checked
from mcexp.stats.choices import IntervalName

Visit = Literal["first", "every"]
Cut = Literal["bootstrap", "bootstrap_known", "drop", "finished"]
Learn = Literal["v", "q"]
VISITS, SAMPLINGS, OFFLINE, CUTS, LEARNS = map(get_args, (Visit, Sampling, Offline, Cut, Learn))
WEIGHTED = ("weighted", "discounting_aware")
ALL = "all"  # in place of a sampling: compare them


@dataclass(frozen=True)
class Options:
    visit: Visit = "first"
    gamma: Discount = 1.0
    alpha: Share | None = None  # None: the sample average
    sampling: Sampling | None = None  # None: on-policy, or weighted once there is a target
    cut: Cut | None = None  # None: bootstrap, and refuse to guess whether an episode was cut
    learn: Learn = "v"
    interval: IntervalName = "abc"
    bounds: tuple[float, float] | None = None  # of a return


def estimate_options(**given: object) -> Options:
    options = Options(**checked(given, arguments(Options), ""))
    if options.bounds and options.bounds[0] >= options.bounds[1]:
        raise McexpError(f"the bounds must be two numbers, the lower first, not {options.bounds}")
    if options.interval == "gaffke" and not options.bounds:
        raise McexpError("the gaffke interval needs the least and the most that a return can be; give --bounds")
    if options.interval != "gaffke" and options.bounds:
        raise McexpError("only the gaffke interval takes bounds; choose it, or leave them out")
    return options
