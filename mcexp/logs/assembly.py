"""From a sheet with a row per step to a checked log."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from mcexp.arrays import Flags, Floats, Indices
from mcexp.errors import McexpError
from mcexp.files.cells import EMPTY, LabelColumn
from mcexp.files.labels import LabelFinder, lookalikes
from mcexp.files.messages import quoted
from mcexp.files.sheet import Sheet
from mcexp.logs.columns import END_WORDS, IGNORE, Endings, passed_over_flags, read_endings
from mcexp.logs.libraries import minari_padding
from mcexp.logs.log import UNKNOWN, Log
from mcexp.logs.ordering import Order, find_order


def assemble(
    sheet: Sheet, terminal_states: Collection[str] = (), guess_cuts: bool = False, bandit: bool = False
) -> Log:
    """Unless `guess_cuts`, an episode that may or may not have finished is an error."""
    rewards, states = sheet.numbers("reward", optional=True), sheet.labels("state")
    actions = _read_actions(sheet)
    endings = read_endings(sheet)
    ends = endings.terminated | endings.truncated if endings else np.ones(len(sheet), bool) if bandit else None
    if endings and ends is not None and (padding := minari_padding(sheet, ends, actions, rewards)) is not None:
        ends, rewards = padding, np.where(padding, np.nan, rewards)
        assert actions is not None
        actions = replace(actions, codes=np.where(padding, np.int32(EMPTY), actions.codes))
    order, closing = _without_closing_rows(find_order(sheet, ends), states, actions, rewards, terminal_states)
    state = order.of(states.codes)

    last = np.where(closing >= 0, states.codes[closing], UNKNOWN).astype(np.int32)
    if sheet.has("next_state"):
        states, following = _in_terms_of(states, sheet.labels("next_state", optional=True))
        following = order.of(following)
        _check_chain(order, state, following, states.names)
        last = np.where(closing >= 0, last, following[order.offsets[1:] - 1])
    cut, unclear = _cuts(order, closing, endings, last, state, states.names, terminal_states)
    if unclear.any() and not guess_cuts:
        episode = unclear.argmax()
        raise order.error(
            order.offsets[episode + 1] - 1,
            f"stops in {quoted(states.names[last[episode]])}, from which other steps go on, and no "
            "column says whether it finished; add a done column, or choose --cut bootstrap, drop or finished",
        )
    if not bandit:
        _refuse_passed_over(order, closing, cut, has_flags=bool(endings))
    doubts = (
        f"{quoted(first)} and {quoted(second)} are two states; spell them alike if they are one."
        for first, second in _lookalikes(states)
    )
    return Log(
        name=sheet.name,
        states=states.values,
        actions=actions.values if actions else [],
        offsets=order.offsets,
        state=state,
        action=_filled(order, "action", actions.codes, actions.codes == EMPTY) if actions else None,
        reward=_filled(order, "reward", rewards, np.isnan(rewards)),
        behaviour=_probabilities(order, "behaviour_prob", zero_allowed=False),
        target=_probabilities(order, "target_prob", zero_allowed=True),
        cut=cut,
        last=np.where(cut, last, UNKNOWN).astype(np.int32),
        row=lambda step: sheet.row(order.index(step)),
        episode_name=order.name,
        notes=(*(endings.notes if endings else ["Each row is an episode."] * bandit), *islice(doubts, 3)),
    )


def _refuse_passed_over(order: Order, closing: Indices, cut: Flags, has_flags: bool) -> None:
    """A column with no role may hold the endings. It is harmless if it cannot, or if it repeats what was read."""
    sheet, finals = order.sheet, order.offsets[1:] - 1
    for title, flags in passed_over_flags(sheet):
        at_end = flags[order.index(finals)] | (flags[closing] & (closing >= 0))
        is_early = order.of(flags).sum() > flags[order.index(finals)].sum()
        repeats = has_flags and any(np.array_equal(at_end, known) for known in (cut, ~cut, cut | ~cut))
        is_harmless = (sheet.has("episode") or sheet.has("step")) if is_early else repeats or not flags.any()
        if not is_harmless:
            use, skip = (sheet.option.format(role=role).replace("NAME", repr(title)) for role in ("truncated", IGNORE))
            raise McexpError(
                f"{sheet.name}: column {quoted(title)} looks like an ending, but has no role; say which, as in "
                f"{use} (or terminated, or done), or pass it over with {skip}"
            )


def _lookalikes(labels: LabelColumn) -> Iterator[tuple[str, str]]:
    """Such as `Left` and `left`. Single letters are let be: `a` and `A` may well be meant."""
    return lookalikes(name for name in labels.names if len(name) > 1)


def _read_actions(sheet: Sheet) -> LabelColumn | None:
    actions = sheet.labels("action", optional=True) if sheet.has("action") else None
    if not actions or not actions.names:
        return None
    for pair in _lookalikes(actions):
        rows = {name: np.flatnonzero(actions.codes == actions.names.index(name)) for name in pair}
        usual, rare = sorted(pair, key=lambda name: -len(rows[name]))
        if not len(rows[rare]):
            continue  # a category that no row has
        raise sheet.error(
            rows[rare][0],
            f"action {quoted(rare)} is spelt {quoted(usual)} elsewhere; spell them alike, or further apart",
        )
    return actions


def _filled(order: Order, role: str, values: np.ndarray, empty: Flags) -> np.ndarray:
    if empty.any() and (empty := order.of(empty)).any():
        raise order.sheet.empty_cell(role, order.index(empty.argmax()))
    return order.of(values)


def _probabilities(order: Order, role: str, zero_allowed: bool) -> Floats | None:
    sheet = order.sheet
    if not sheet.has(role):
        return None
    numbers = sheet.numbers(role, optional=True)
    numbers = _filled(order, role, numbers, np.isnan(numbers))
    outside = (numbers > 1) | (numbers < 0 if zero_allowed else numbers <= 0)
    if outside.any():
        step = outside.argmax()
        raise sheet.error(
            order.index(step),
            f"the {role.replace('_prob', ' probability')} {numbers[step]} is outside "
            f"{'[0, 1]' if zero_allowed else '(0, 1]'}; give the probability of the logged action",
        )
    return numbers


def _without_closing_rows(
    order: Order, states: LabelColumn, actions: LabelColumn | None, rewards: np.ndarray, terminal: Collection[str]
) -> tuple[Order, Indices]:
    """Some logs end an episode with a row that only names its last state. Return each one's index, or -1."""
    lasts = order.index(order.offsets[1:] - 1)
    closes = np.isnan(rewards[lasts]) & (np.diff(order.offsets) > 1)
    if closes.any():
        named = _among(states.names, terminal) | [name.casefold() in END_WORDS for name in states.names]
        closes &= named[states.codes[lasts]] | (actions is not None and actions.codes[lasts] == EMPTY)
    if closes.any():
        indices = np.delete(order.of(np.arange(len(rewards))), order.offsets[1:][closes] - 1)
        order = replace(order, offsets=order.offsets - np.append(0, closes.cumsum()), indices=indices)
    return order, np.where(closes, lasts, -1)


def _among(names: Sequence[str], given: Collection[str]) -> Flags:
    """The names of which the user has given some spelling."""
    places = [place for place in map(LabelFinder(names).by_name, given) if place is not None]
    return np.isin(np.arange(len(names)), places)


def _in_terms_of(states: LabelColumn, following: LabelColumn) -> tuple[LabelColumn, Indices]:
    """The next states as codes of `states`, to which the new ones are added."""
    codes = {name: code for code, name in enumerate(states.names)}
    values, recoded = list(states.values), []
    for name, value in zip(following.names, following.values, strict=True):
        # pandas writes a column of integers as 1.0, 2.0 once it has an empty cell.
        whole = re.sub(r"(?<=\d)\.0\b", "", name)
        recoded.append(codes.setdefault(whole if name not in codes and whole in codes else name, len(codes)))
        if recoded[-1] == len(values):
            values.append(value)
    return LabelColumn(states.codes, list(codes), values), np.array([*recoded, UNKNOWN], np.int32)[following.codes]


def _check_chain(order: Order, state: np.ndarray, following: np.ndarray, names: list[str]) -> None:
    broken = (following[:-1] != state[1:]) & (following[:-1] != UNKNOWN)
    broken[order.offsets[1:-1] - 1] = False
    if broken.any():
        step = broken.argmax()
        raise order.error(
            step,
            f"moves to {quoted(names[following[step]])}, but its next step starts in "
            f"{quoted(names[state[step + 1]])}; look for a missing row or a misspelt state",
        )


def _cuts(
    order: Order,
    closing: Indices,
    endings: Endings | None,
    last: np.ndarray,
    state: np.ndarray,
    names: list[str],
    terminal: Collection[str],
) -> tuple[Flags, Flags]:
    """Which episodes were cut short, and for which of them that is only a guess."""
    finals = order.offsets[1:] - 1
    terminated = truncated = nowhere = np.zeros(len(finals), bool)
    if endings:
        early = order.of(endings.terminated | endings.truncated)
        early[finals] = False
        if early.any():
            raise order.error(early.argmax(), "ends here, but has later steps; give each episode its own id")
        terminated, truncated = (
            flag[order.index(finals)] | (flag[closing] & (closing >= 0))
            for flag in (endings.terminated, endings.truncated)
        )
    if terminated.all() or (last == UNKNOWN).all():
        return ~terminated & (truncated | bool(endings and endings.marks_finished)), nowhere
    goes_on = np.zeros(len(names) + 1, bool)
    goes_on[state] = True
    is_end = np.array([name.casefold() in END_WORDS for name in names] + [False]) & ~goes_on
    terminated = terminated | np.append(_among(names, terminal), False)[last]
    terminated |= is_end[last] & ~truncated
    if endings:
        return ~terminated & (truncated | endings.marks_finished), nowhere
    return ~terminated & goes_on[last], ~terminated & goes_on[last]
