"""An estimate as text: for people, or for other programs."""

import json

import numpy as np
import pandas as pd
from rich.cells import cell_len

from mcexp.logs.estimate import Estimate, OfflineEstimate
from mcexp.logs.frames import with_text_labels
from mcexp.logs.log import Log
from mcexp.logs.options import Options
from mcexp.stats.choices import INTERVALS
from mcexp.text import counted, csv_text, printable

MOST_ROWS = 1000
MOST_ACTIONS = 12
WORTH_A_NOTE = 0.0005


def headline(log: Log, options: Options) -> str:
    choices = [f"{options.visit} visit"] * (options.sampling != "fitted_q") + [f"gamma {options.gamma:g}"]
    choices += [f"alpha {options.alpha:g}"] if options.alpha is not None else []
    choices += [f"{options.sampling} sampling"] if options.sampling else []
    size = f"{counted(log.n_episodes, 'episode')}, {counted(len(log.reward), 'step')}"
    return f"{printable(log.name)}: {size}; {', '.join(choices)}"


def notes(estimate: Estimate, frame: pd.DataFrame) -> list[str]:
    """What a reader must know beside the numbers."""
    log, options, start = estimate.log, estimate.options, estimate.start
    within = "" if np.isnan(start["ci_low"]) else f", within [{_cell(start['ci_low'])}, {_cell(start['ci_high'])}]"
    lines = list(log.notes)
    if estimate.is_weighed:
        lines.append(
            f"Effective sample size (ess): {estimate.effective_episodes:,.1f} of {counted(log.n_episodes, 'episode')}."
        )
    if "greedy_action" in frame and frame.columns[-1] == "greedy_action":
        lines.append("The actions are too many for a column each; --learn q lists their values.")
    if frame["value"].hasnans:
        lines.append(f"A value is missing where {why_missing(options.sampling)}.")
    if options.alpha is not None:
        lines.append("With alpha, values start from 0, favour later episodes, and have no interval.")
    elif frame["ci_low"][frame["value"].notna()].hasnans:
        lines.append("An interval is missing where one episode decides the value, or no spread was observed.")
    return [*lines, f"The value over the log's starts is {_cell(start['value'])}{within}.", *method_notes(estimate)]


def why_missing(sampling: str | None) -> str:
    if sampling == "fitted_q":
        return "the logged steps lead the target into a loop that never ends"
    return "the target policy could have made none of the logged returns"


def method_notes(estimate: Estimate) -> list[str]:
    log, options, lines = estimate.log, estimate.options, []
    if isinstance(estimate, OfflineEstimate) and (share := estimate.untried_share) >= WORTH_A_NOTE:
        lines.append(
            f"With probability {share:.1%} the target comes to an action that the log never tried in that state. "
            "Fitted Q counts no reward from there on."
        )
    if options.alpha is None:
        lines.append(f"Intervals are 95% {INTERVALS[options.interval]} intervals, over whole episodes.")
    if log.roles:
        lines.append(f"Columns: {', '.join(f'{role}={printable(title)}' for role, title in log.roles.items())}.")
    return lines


def table_text(frame: pd.DataFrame) -> str:
    shown = with_text_labels(frame.head(MOST_ROWS))
    more = f"\n... and {counted(len(frame) - len(shown), 'more row')}; --format csv gives all" * (
        len(frame) > len(shown)
    )
    if len(actions := [name for name in shown if name.startswith("q_")]) > MOST_ACTIONS:
        shown = shown.drop(columns=actions)
        more += "\n--learn q lists the value of each action"
    columns = []
    for name, cells in shown.items():
        numeric = cells.dtype.kind in "iuf"
        texts = [printable(name), *map(_cell, cells)]
        width = max(map(cell_len, texts))
        paddings = [" " * (width - cell_len(text)) for text in texts]
        columns.append([pad + text if numeric else text + pad for pad, text in zip(paddings, texts, strict=True)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)) + more + "\n"


def json_text(frame: pd.DataFrame) -> str:
    """An array with an object per row. A missing number is null."""
    plain = with_text_labels(frame).replace([np.inf, -np.inf], np.nan).astype(object)
    rows = plain.where(plain.notna(), None).to_dict("records")
    return "[\n" + ",\n".join(f"  {json.dumps(row, allow_nan=False)}" for row in rows) + "\n]\n"


def spreadsheet_text(frame: pd.DataFrame) -> str:
    return csv_text(with_text_labels(frame))


FORMATS = {"table": table_text, "csv": spreadsheet_text, "json": json_text}


def _cell(cell: object) -> str:
    if cell is None or cell != cell:
        return "n/a"
    return f"{cell:z.7g}" if isinstance(cell, float) else printable(cell)
