"""Policies and values for a terminal: a chart where the task has a layout, else a list."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from mcexp.arrays import Flags
from mcexp.mdp.layout import Layout, Panel
from mcexp.result import Result
from mcexp.stats.learned import Greedy, greedy, on_its_own_task, own_policy, state_values, visited
from mcexp.text import counted, printable, rounded, shortened

Names = Sequence[Hashable]

MOST_ROWS = 120
MOST_COLUMNS = 64
MOST_TIES = 4


def policy_text(result: Result, trial: int = 0) -> str:
    """One trial's greedy policy, marked where it departs from the optimum; in prediction, its values."""
    result = on_its_own_task(result, trial)
    policy = greedy(result, trial)
    if policy is None and result.q is None and result.v is None:
        return "This learner has neither values nor a policy to show; its own tables are in result.tables."
    if policy is None:
        return _prediction_text(result, trial)
    chart = _policy_chart(result.layout, result.states, result.actions, policy, result.terminal)
    lines = [f"{policy.title} of trial {trial}", chart]
    if policy.optimal is not None:
        wrong, seen = int(policy.departs.sum()), counted(int(policy.visited.sum()), "visited state")
        lines.append(f"* departs from the optimum in {wrong:,} of {seen}" if wrong else f"Optimal in {seen}")
    if unseen := int((~policy.visited & ~result.terminal).sum()):
        lines.append(f"? never visited: {counted(unseen, 'state')}")
    if (chances := own_policy(result, trial)) is not None:
        likeliest = np.where(result.terminal, np.nan, chances.max(axis=1))
        lines += ["", "Its chance", draw_values(result.layout, result.states, likeliest, "chance")]
    return "\n".join(lines)


def draw_policy(layout: Layout | None, states: Names, actions: Names, chosen: Flags, terminal: Flags) -> str:
    """The policy that may take the actions `chosen[state, action]`."""
    return _policy_chart(layout, states, actions, Greedy(chosen, ~terminal, None), terminal)


def draw_values(layout: Layout | None, states: Names, values: NDArray[np.float64], what: str = "value") -> str:
    if layout is None or not _fits(layout):
        return _listing(["state", what], range(len(states)), lambda s: [states[s], rounded(values[s])])
    largest = np.abs(values[np.isfinite(values)]).max(initial=0)
    cells = {s: rounded(values[s], largest / 10) for s in _shown(layout)}
    return _chart(layout, cells, ">")


def _policy_chart(layout: Layout | None, states: Names, actions: Names, policy: Greedy, terminal: Flags) -> str:
    departs = policy.departs

    def names(flags: Flags, labels: Names, separator: str) -> str:
        taken = [shortened(labels[action], 30) for action in np.flatnonzero(flags)[: MOST_TIES + 1]]
        return separator.join(taken[:MOST_TIES] + ["…"] * (len(taken) > MOST_TIES))

    def cell(state: int, labels: Names, separator: str) -> str:
        if not policy.visited[state]:
            return "?"
        return names(policy.chosen[state], labels, separator) + "*" * bool(departs[state])

    if layout is not None and _fits(layout):
        joint = "" if all(len(symbol) == 1 and not symbol.isdigit() for symbol in layout.symbols) else ","
        return _chart(layout, {s: cell(s, layout.symbols, joint) for s in _shown(layout) if not terminal[s]}, "<")

    def row(state: int) -> list[object]:
        better = names(policy.optimal[state], actions, ", ") if policy.optimal is not None else ""
        return [states[state], cell(state, actions, ", "), better if departs[state] else ""]

    live = np.flatnonzero(~terminal)
    if len(live) > MOST_ROWS:  # the list is cut, so the most telling states come first
        live = live[np.lexsort((~policy.visited[live], ~departs[live]))]
    return _listing(["state", "action", "optimal" if departs.any() else ""], live.tolist(), row)


def _prediction_text(result: Result, trial: int) -> str:
    values, exact = state_values(result, trial), result.reference.v
    seen = visited(result, trial)
    if values is not None and result.layout is not None and _fits(result.layout):
        estimates = np.where(seen | result.terminal, values, np.nan)
        parts = [f"Values of trial {trial}", draw_values(result.layout, result.states, estimates)]
        if exact is not None:
            parts += ["", "True values", draw_values(result.layout, result.states, exact)]
        return "\n".join(parts)

    if values is None:
        assert result.q is not None
        values, exact = result.q[trial], result.reference.q
    entries = np.argwhere((~np.isnan(values).T & ~result.terminal).T)

    def row(position: int) -> list[object]:
        at = tuple(entries[position])
        labels = [names[index] for names, index in zip((result.states, result.actions), at, strict=False)]
        estimate = rounded(values[at]) if seen[at[0]] else "never visited"
        return [*labels, estimate, "" if exact is None else rounded(exact[at])]

    header = [*["state", "action"][: values.ndim], "estimate", "" if exact is None else "true value"]
    return f"Values of trial {trial}\n{_listing(header, range(len(entries)), row)}"


def _fits(layout: Layout) -> bool:
    sizes = [np.shape(panel.states) for panel in layout.panels]
    small = all(rows <= MOST_ROWS and columns <= MOST_COLUMNS for rows, columns in sizes)
    return small and layout.kind == "grid"


def _shown(layout: Layout) -> list[int]:
    return [state for panel in layout.panels for row in panel.states for state in row if state >= 0]


def _chart(layout: Layout, cells: dict[int, str], align: str) -> str:
    return "\n\n".join(_panel(layout, panel, cells, align) for panel in layout.panels)


def _panel(layout: Layout, panel: Panel, cells: dict[int, str], align: str) -> str:
    rows = [
        [cells.get(state, panel.marks[r][c] if panel.marks else ".") for c, state in enumerate(states)]
        for r, states in enumerate(panel.states)
    ]
    labels = list(layout.row_labels) or [""] * len(rows)
    if layout.column_labels:
        rows, labels = [layout.column_labels, *rows], ["", *labels]
    width, margin = max(len(text) for row in rows for text in row), max(map(len, labels))
    lines = [
        f"{label:>{margin}}  " + " ".join(f"{text:{align}{max(width, 2)}}" for text in row)
        for label, row in zip(labels, rows, strict=True)
    ]
    axes = f"rows: {layout.row_title}; columns: {layout.column_title}" if layout.row_title else ""
    heading = f"{panel.title} ({axes})" if panel.title and axes else panel.title or axes
    return "\n".join(printable(line).rstrip() for line in [heading] * bool(heading) + lines)


def _listing(header: list[str], entries: Sequence[int], row: Callable[[int], list[object]]) -> str:
    rows = [header] + [[shortened(cell, 60) for cell in row(entry)] for entry in entries[:MOST_ROWS]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, cells, widths)).rstrip() for cells in rows]
    if len(entries) > MOST_ROWS:
        lines.append(f"  … and {len(entries) - MOST_ROWS:,} more")
    return "\n".join(lines)
