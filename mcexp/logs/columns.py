"""The names that logs give their columns, and what the ones about endings mean."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mcexp.arrays import Flags
from mcexp.errors import McexpError
from mcexp.files.messages import quoted
from mcexp.files.sheet import Sheet, name_key

IGNORE = "ignore"  # the role of columns that only look like endings
# The manual lists every one of these.
_USUAL = {
    "episode": "episode_id episode_index episode_idx episode_number eps_id ep trajectory trajectory_id traj_id",
    "step": "t timestep step_index",
    "state": "s states obs observation observations",
    "action": "a actions",
    "reward": "r rewards",
    "next_state": "s' next_states next_obs new_obs next_observation next_observations",
    "terminated": "terminateds terminations terminals is_terminal",
    "truncated": "truncateds truncations timeout timeouts",
    "done": "dones is_last episode_terminals",
    "terminal": "",
    "behaviour_prob": "behavior_prob behaviour_probability behavior_probability action_prob action_probs "
    "action_probability pscore propensity propensity_score b",
    "target_prob": "pi eval_prob target_probability",
    IGNORE: "",
}
ROLES = {role: names.split() for role, names in _USUAL.items()}
FLAGS = ("terminated", "truncated", "done", "terminal")
END_WORDS = {"terminate", "terminated", "terminal", "terminal state", "end", "done", "stop", "finish", "t"}
_LIKE_AN_ENDING = re.compile(
    r"termin|trunc|time_?(d_?)?(out|limit)|finish|abort|boundar|"
    r"(^|_)(game|episode|ep|is|was|has)?(dones?|end(s|ed)?|last|final|over|cut(_?off)?|"
    r"reset|stop(ped)?|capped|complete[d]?|term|eoe)(_|$)"
)


@dataclass(frozen=True, eq=False)
class Endings:
    """Per row. A row with neither flag ends no episode."""

    terminated: Flags
    truncated: Flags
    marks_finished: bool  # if so, an episode with no flag is cut short
    notes: tuple[str, ...]


def with_implied_columns(sheet: Sheet) -> Sheet:
    """A state named `x,y` makes `next_x,next_y` the next state."""
    if "next_state" in sheet.chosen or not sheet.chosen.get("state"):
        return sheet
    following = [f"next_{name}" for name in sheet.chosen["state"]]
    if set(map(name_key, following)) <= set(map(name_key, sheet.raw.header)):
        return replace(sheet, chosen={**sheet.chosen, "next_state": following})
    return sheet


def read_endings(sheet: Sheet) -> Endings | None:
    """None if no column tells of endings."""
    flags = {role: sheet.flags(role) for role in FLAGS if sheet.has(role)}
    if not flags:
        return None
    notes = []
    if "terminal" in flags:
        meaning = _meaning_of_terminal(sheet, flags)
        flags[meaning] = flags.pop("terminal")
        what = "reached a terminal state" if meaning == "terminated" else "hit the step cap, as in SCOPE-RL"
        notes.append(f"Column {quoted(sheet.title('terminal'))} is read as: the episode {what}.")
    nowhere = np.zeros(len(sheet), bool)
    done, truncated = flags.get("done", nowhere), flags.get("truncated", nowhere)
    terminated = flags["terminated"] if "terminated" in flags else done & ~truncated
    marks_finished = "terminated" in flags or "done" in flags
    return Endings(terminated, (done | truncated) & ~terminated, marks_finished, tuple(notes))


def like_endings(sheet: Sheet) -> list[str]:
    """The columns with no role whose names suggest an ending. A role that the user left out accounts for its own."""
    settled = {name_key(name) for role in ROLES if sheet.has(role) for name in sheet.title(role).split(",")}
    settled |= {name_key(name) for role in FLAGS if sheet.is_left_out(role) for name in (role, *ROLES[role])}
    words = {title: re.sub(r"(?<=[a-z])(?=[A-Z])|\W+", "_", title).lower() for title in sheet.raw.header}
    return [title for title in words if name_key(title) not in settled and _LIKE_AN_ENDING.search(words[title])]


def passed_over_flags(sheet: Sheet) -> Iterator[tuple[str, Flags]]:
    """Those of them that hold only true and false."""
    for title in like_endings(sheet):
        with suppress(McexpError):
            yield title, replace(sheet, chosen={"done": [title]}).flags("done")


def _meaning_of_terminal(sheet: Sheet, flags: dict[str, Flags]) -> str:
    """To d3rlpy and to most people it is a true ending; to SCOPE-RL it is the cap."""
    scope_rl = "pscore" in map(name_key, sheet.raw.header)
    others = flags.keys() - {"terminal"}
    if others == {"done"} and (scope_rl or (flags["terminal"] & ~flags["done"]).any()):
        return "truncated"
    if ("truncated" in others and "terminated" not in others) or not (others or scope_rl):
        return "terminated"
    title = sheet.title("terminal")
    raise McexpError(
        f"{sheet.name}: column {quoted(title)} is ambiguous, since some tools mean a true ending by it and "
        f"others the step cap; {sheet.mend('terminated', 'rename it terminated or truncated')} (or truncated)"
    )
