"""The names that logs give their columns, and what the ones about endings mean."""

from dataclasses import dataclass, replace

import numpy as np

from mcexp.arrays import Flags
from mcexp.errors import McexpError
from mcexp.files.messages import quoted
from mcexp.files.sheet import Sheet, name_key

_USUAL = {
    "episode": "episodes episode_id episode_index episode_idx episode_number episode_no ep ep_id eps_id "
    "trajectory trajectory_id traj traj_id",
    "step": "t steps timestep step_id step_index step_idx step_number step_no",
    "state": "s s_t states state_id current_state obs observation observations",
    "action": "a a_t actions action_id act",
    "reward": "r r_t r_t+1 rewards rew",
    "next_state": "s' s_t+1 s_next next_s next_states state_next new_state next_obs obs_next new_obs "
    "next_observation next_observations",
    "terminated": "terminateds termination terminations terminals is_terminal is_terminated",
    "truncated": "truncateds truncation truncations timeout timeouts timed_out is_truncated TimeLimit.truncated cut",
    "done": "dones is_done is_last episode_end episode_terminals finished",
    "terminal": "",
    "behaviour_prob": "behavior_prob behaviour_probability behavior_probability b b_prob mu action_prob "
    "action_probs action_probability pscore propensity propensity_score logging_prob",
    "target_prob": "target_probability pi pi_prob evaluation_prob eval_prob",
}
ROLES = {role: names.split() for role, names in _USUAL.items()}
FLAGS = ("terminated", "truncated", "done", "terminal")
END_WORDS = {"terminate", "terminated", "terminal", "terminal state", "end", "done", "stop", "finish", "t"}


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
