"""Every off-policy estimator that applies to a log, side by side."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from mcexp.errors import McexpError
from mcexp.learning.off_policy import GUESSING
from mcexp.logs import printing
from mcexp.logs.estimation import estimate_from
from mcexp.logs.log import Log
from mcexp.logs.options import Options
from mcexp.text import counted

# From the plainest to those that lean most on a model.
ORDER = (
    "ordinary",
    "weighted",
    "per_decision",
    "weighted_per_decision",
    "discounting_aware",
    "doubly_robust",
    "weighted_doubly_robust",
    "marginalised",
    "fitted_q",
)
FEW = 30  # effective episodes


def comparison(log: Log, options: Options) -> tuple[pd.DataFrame, list[str]]:
    """A row per estimator, with the policy's value over the log's starts; and the notes."""
    rows, notes, refusals, size = [], list[str](), dict[str, McexpError](), np.nan
    for name in ORDER:
        if name == "discounting_aware" and options.gamma == 1:  # it is then `weighted`
            continue
        try:
            own = log if name in GUESSING else replace(log, q_hat=None, v_hat=None)
            estimate = estimate_from(own, replace(options, sampling=name))  # type: ignore[arg-type]
            if np.isnan(estimate.start["value"]):
                raise McexpError(printing.why_missing(name))
            rows.append({"sampling": name, **estimate.start})
        except McexpError as error:
            refusals[name] = error
            continue
        size = estimate.effective_episodes if np.isnan(size) and estimate.is_weighed else size
        notes = [*estimate.log.notes, *printing.method_notes(estimate)]  # the last estimator's include the others'
    if not rows:
        raise refusals[ORDER[0]]
    return pd.DataFrame(rows).assign(ess=size), [*_cautions(size, log, refusals), *notes]


def _cautions(size: float, log: Log, refusals: dict[str, McexpError]) -> Iterator[str]:
    if size < FEW and size < log.n_episodes / 2:
        yield (
            f"The weights of {counted(log.n_episodes, 'episode')} are worth only {size:.1f}, so distrust the "
            "intervals that rest on them."
        )
    by_reason: dict[str, list[str]] = {}
    for name, error in refusals.items():
        by_reason.setdefault(str(error).replace(f"{name} sampling", "it"), []).append(name)
    for reason, names in by_reason.items():
        yield f"Left out {', '.join(names)}: {reason}."
