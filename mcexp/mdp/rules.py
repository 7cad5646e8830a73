"""A task from its rules, written over labels: the door for users' own environments."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mcexp.errors import McexpError
from mcexp.mdp.builder import build_model, check_size
from mcexp.mdp.layout import Layout
from mcexp.mdp.task import Task

Rule = Callable[[Any, Any], Iterable[Sequence[Any]] | None]
MAX_FOUND_STATES = 1_000_000  # stops a rule whose states never run out
_END = -1


@dataclass(frozen=True)
class Normal:
    """A reward that is drawn from a Gaussian each time that it is paid."""

    mean: float
    sd: float


def finite_task(
    rules: Rule | Iterable[Sequence[Any]],
    *,
    start: Hashable | Mapping[Any, float] | list[Any] = None,
    actions: Iterable[Hashable] | None = None,
    states: Iterable[Hashable] | None = None,
    terminal: Collection[Hashable] = (),
    gamma: float = 1.0,
    max_steps: int = 10_000,
    layout: Layout | None = None,
    features: Callable[[Any], ArrayLike] | ArrayLike | None = None,
) -> Task:
    """Make a task that runs compiled and is scored exactly.

    `rules` is a function `outcomes(state, action)` that gives `(probability, next_state, reward)` tuples,
    and none for an illegal action; or a list of `(state, action, probability, next_state, reward)`. The
    episode ends on a `next_state` that is None or in `terminal`, or if True follows the reward.
    A reward is a number, or a `Normal`.

    `start` is a state, a list of equally likely states, or a dict of probabilities; by default, any state.
    Without `states`, they are numbered as they are found.

    `features` is a function that gives a state's list of numbers, or an array with a row for each state.
    """
    chances, actions, states = _start_chances(start), _in_order(actions), _in_order(states)
    if callable(rules):
        if actions is None or (states is None and chances is None):
            raise McexpError("finite_task with a function needs actions=, and either start= or states=")
        rule, known, open_ended = rules, chances or {}, states is None
        labels, moves = list(known if states is None else states), list(actions)
    else:
        rule, labels, moves = _listed(_in_order(rules), states, actions, terminal)
        open_ended = False

    index = _numbered(labels, "state")
    _numbered(moves, "action")
    for label in [*(chances or ()), *(() if open_ended else terminal)]:
        if label not in index:
            raise McexpError(f"the start or terminal state {label!r} is unknown; check its spelling")
    check_size(len(labels), len(moves))
    outcomes = _expand(rule, labels, index, moves, set(terminal), open_ended)

    state, action, probability, successor, reward, noise = np.array(outcomes, dtype=np.float64).reshape(-1, 6).T
    model = build_model(
        labels,
        moves,
        state=state,
        action=action,
        probability=probability,
        successor=np.where(successor == _END, len(labels), successor),
        reward=reward,
        noise=noise,
        start=None if chances is None else [chances.get(label, 0.0) for label in labels],
    )
    rows: Any = [features(label) for label in labels] if callable(features) else features
    return Task(model, labels, moves, gamma, max_steps, layout, rows)


def _start_chances(start: Any) -> Mapping[Hashable, float] | None:
    if start is None or isinstance(start, Mapping):
        return start
    starts = dict.fromkeys(_in_order(start) if isinstance(start, list | range | set) else [start])
    return {label: 1 / len(starts) for label in starts}


def _numbered(labels: Sequence[Hashable], kind: str) -> dict[Hashable, int]:
    index: dict[Hashable, int] = {}
    for number, label in enumerate(labels):
        if index.setdefault(label, number) != number:
            raise McexpError(f"the {kind} {label!r} is listed twice; give each {kind} its own name")
    return index


def _listed(
    transitions: Iterable[Sequence[Any]],
    states: Iterable[Hashable] | None,
    actions: Iterable[Hashable] | None,
    terminal: Collection[Hashable],
) -> tuple[Rule, list[Hashable], list[Hashable]]:
    """A list of transitions as a rule, with its states and actions."""
    table: dict[tuple[Hashable, Hashable], list[Sequence[Any]]] = {}
    for transition in transitions:
        table.setdefault((transition[0], transition[1]), []).append(transition[2:])
    sources = dict.fromkeys([*(state for state, _ in table), *terminal])
    used = dict.fromkeys(action for _, action in table)
    labels, moves = list(sources if states is None else states), list(used if actions is None else actions)
    for kind, seen, declared in (("state", sources, set(labels)), ("action", used, set(moves))):
        for label in seen:
            if label not in declared:
                raise McexpError(f"the {kind} {label!r} is not among the {kind}s; add it or check its spelling")
    for label in labels:
        if label not in sources:
            raise McexpError(f"the state {label!r} has no transitions; give it some, or list it as terminal")
    return lambda state, action: table.get((state, action)), labels, moves


def _expand(
    rule: Rule,
    labels: list[Hashable],
    index: dict[Hashable, int],
    actions: Sequence[Hashable],
    terminal: set[Hashable],
    open_ended: bool,
) -> list[tuple[int, int, float, int, float, float]]:
    """Every outcome of every pair, by index. If `open_ended`, states met on the way join `labels`."""
    outcomes = []
    for s, state in enumerate(labels):
        if state in terminal:
            continue
        for a, action in enumerate(actions):
            for outcome in rule(state, action) or ():
                try:
                    probability, following, reward, *terminated = outcome
                    mean, sd = (reward.mean, reward.sd) if isinstance(reward, Normal) else (reward, 0.0)
                    probability, mean, sd = float(probability), float(mean), float(sd)
                    successor = _END if following is None or any(terminated) else index.get(following)
                except (TypeError, ValueError):
                    raise McexpError(
                        f"state {state!r}, action {action!r}: {outcome!r} is not (probability, next_state, "
                        "reward), with a string, number or tuple as the state"
                    ) from None
                if successor is None and not open_ended:
                    raise McexpError(
                        f"state {state!r}, action {action!r} leads to the unknown state {following!r}; "
                        "check its spelling, give it transitions, or list it as terminal"
                    )
                if successor is None:
                    successor = index[following] = len(labels)
                    labels.append(following)
                outcomes.append((s, a, probability, successor, mean, sd))
        check_size(len(labels), len(actions), len(outcomes))
        if open_ended and len(labels) > MAX_FOUND_STATES:
            raise McexpError(f"the rule reaches over {MAX_FOUND_STATES:,} states, such as {labels[-1]!r}; bound them")
    return outcomes


def _in_order(items: Any) -> Any:
    """A set that holds text has another order in every process."""
    return sorted(items, key=repr) if isinstance(items, set | frozenset) and "'" in repr(items) else items
