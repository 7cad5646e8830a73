"""The artifacts that are there to be looked at in the UI. Nothing reads them back."""

import numpy as np
import pandas as pd

from mcexp.result import Result
from mcexp.text import csv_text


def previews(result: Result, with_pictures: bool = True) -> dict[str, bytes]:
    if not with_pictures:
        return _mean_table(result)
    from mcexp.paper.figures.run_figures import run_figures

    return {**_mean_table(result), **run_figures(result)}


def _mean_table(result: Result) -> dict[str, bytes]:
    """The learned table, averaged over trials, with a row per state."""
    with np.errstate(invalid="ignore", over="ignore"):
        if result.q is not None:
            name, table = "q_table.csv", pd.DataFrame(result.q.mean(axis=0), columns=map(str, result.actions))
        elif result.v is not None:
            name, table = "v_table.csv", pd.DataFrame({"value": result.v.mean(axis=0)})
        elif result.policy is not None:
            first = result.policy[:, 0] if result.policy.ndim == 4 else result.policy
            name, table = "policy_table.csv", pd.DataFrame(first.mean(axis=0), columns=map(str, result.actions))
        else:
            return {}
    table.insert(0, "state", list(map(str, result.states)), allow_duplicates=True)
    return {name: csv_text(table).encode()}
