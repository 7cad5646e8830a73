"""Any Gymnasium environment with discrete actions: as a table where that is the whole truth, else live."""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from importlib import import_module
from types import MethodType, SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal

from mcexp.bounds import Count, Discount, EpisodeCap
from mcexp.envs.blackjack import ACTIONS, chart
from mcexp.envs.gym_table import Labels, cliff_labels, lake_labels, table_task, taxi_labels
from mcexp.errors import McexpError
from mcexp.files.messages import about
from mcexp.mdp.builder import check_size
from mcexp.mdp.task import Live, Task

if TYPE_CHECKING:
    from mcexp.envs.gym_live import Blueprint

DEFAULT_CAP = 10_000
_MAKING = threading.Lock()  # the warning filters belong to all threads


def gymnasium(
    id: str,
    kwargs: dict[str, Any] | None = None,
    table: Literal["auto", "trust", "ignore"] = "auto",
    bins: Count | list[Count] | None = None,
    low: list[float | None] | None = None,
    high: list[float | None] | None = None,
    gamma: Discount = 0.99,
    max_steps: EpisodeCap | None = None,
    action_mask: Literal["auto", "honour", "ignore"] = "auto",
) -> Task:
    from gymnasium.spaces import Discrete

    from mcexp.envs.gym_chance import Chance
    from mcexp.envs.gym_live import Blueprint, Stepped
    from mcexp.envs.gym_masks import toy_text_masks
    from mcexp.envs.gym_rehearsal import rehearse
    from mcexp.envs.gym_twin import Twin
    from mcexp.envs.observations import number_observations

    arguments = dict(kwargs or {})
    if "max_episode_steps" in arguments:
        raise McexpError("env.kwargs.max_episode_steps would be a second cap; set env.max_steps instead")
    with about(f"env.id={id}"), Chance(0).playing(), _make(id, arguments) as env:
        if not isinstance(env.action_space, Discrete):
            kind = type(env.action_space).__name__
            raise McexpError(f"its actions are {kind}, and a table needs Discrete ones; wrap it to have them")
        cap = max_steps or _registered_cap(env) or DEFAULT_CAP
        with _playing():
            numbering = number_observations(env, bins, low, high)
        labels = _labels(env, numbering.states)
        check_size(len(labels.states), len(labels.actions))
        blueprint = Blueprint(partial(_make, id, arguments), numbering, action_mask)
        known = table != "ignore" and _table_is_whole_truth(env)
        random_table = _draws_its_table(env, blueprint)
        if random_table and (known or table == "trust" or labels.layout):
            raise McexpError("every copy draws its own table, so its trials share no task; fix it in env.kwargs")
        with _playing():
            if known:
                return table_task(env.unwrapped, labels, gamma, cap, toy_text_masks(env, action_mask))
            if table == "trust":
                return _trusted_task(env, blueprint, labels, gamma, cap)
        replay, blueprint, manner = rehearse(blueprint, cap)
        has_table = hasattr(env.unwrapped, "P") and not random_table and _is_bare(env) and not _is_fickle(env)
    advice = "if its table P is the whole truth, add env.table=trust" if has_table and table == "auto" else ""
    live = Live(partial(Stepped, blueprint), advice, replay, _code(env), blueprint.masks, partial(Twin, manner))
    return Task(live, labels.states, labels.actions, gamma, cap, labels.layout)


@contextmanager
def _playing() -> Iterator[None]:
    from mcexp.envs.gym_live import blamed

    try:
        yield
    except McexpError:
        raise
    except Exception as error:
        raise blamed(error) from error


def _make(id: str, arguments: dict[str, Any]) -> Any:
    """The environment without the wrappers that only check and count: the loop does both, and faster."""
    import gymnasium as gym

    try:
        with _MAKING, warnings.catch_warnings(action="ignore"):  # they would recur for every trial
            _register_afresh(id, gym.registry)
            env = gym.make(id, max_episode_steps=-1, **{**deepcopy(arguments), "disable_env_checker": True})
    except Exception as error:  # a constructor may raise anything at a bad argument
        cause = " ".join(str(error).split()).rstrip(".")
        raise McexpError(f"{type(error).__name__}: {cause}; check env.id and env.kwargs") from None
    return env.env if type(env) is gym.wrappers.OrderEnforcing else env


def _register_afresh(id: str, registry: dict[str, Any]) -> None:
    """`module:Name-v0` may register its name only if that is free, and so leave an earlier import's class in place."""
    module, _, name = id.rpartition(":")
    if module and module not in sys.modules and (earlier := registry.pop(name, None)):
        try:
            import_module(module)
        finally:
            registry.setdefault(name, earlier)


def _registered_cap(env: Any) -> int | None:
    import gymnasium as gym

    return gym.spec(env.unwrapped.spec.id).max_episode_steps


def _code(env: Any) -> tuple[object, ...]:
    """The classes from the outside in, the entry point, and the arguments that were registered for them."""
    import gymnasium as gym
    from gymnasium.envs.registration import load_env_creator

    from mcexp.envs.gym_live import layers

    spec = gym.spec(env.unwrapped.spec.id)
    entry_point = load_env_creator(spec.entry_point) if isinstance(spec.entry_point, str) else spec.entry_point
    return *map(type, layers(env)), entry_point, spec.kwargs, *(wrapper.kwargs for wrapper in spec.additional_wrappers)


def _is_bare(env: Any) -> bool:
    """Whether no wrapper changes what the environment does."""
    from gymnasium import wrappers

    while type(env) in (wrappers.OrderEnforcing, wrappers.PassiveEnvChecker, wrappers.RecordEpisodeStatistics):
        env = env.env
    return env is env.unwrapped


def _table_is_whole_truth(env: Any) -> bool:
    """Only where `step` and `reset` are code known to do nothing but draw from the table."""
    from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

    core = env.unwrapped
    kinds = (FrozenLakeEnv, CliffWalkingEnv, TaxiEnv)
    known = any(
        (core.step, core.reset) == (MethodType(kind.step, core), MethodType(kind.reset, core)) for kind in kinds
    )
    return known and _is_bare(env) and not _is_fickle(env)


def _is_fickle(env: Any) -> bool:
    return bool(getattr(env.unwrapped, "fickle_passenger", False))


def _labels(env: Any, observations: list[Any]) -> Labels:
    from gymnasium.envs.toy_text import BlackjackEnv, CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

    core, first = env.unwrapped, int(env.action_space.start)
    plain = Labels(observations, list(range(first, first + int(env.action_space.n))))
    if not _is_bare(env):
        return plain  # a wrapper may renumber anything
    if type(core) is BlackjackEnv:
        hands = [(total, card, bool(usable)) for total, card, usable in observations]
        return Labels(hands, ACTIONS, chart({hand: n for n, hand in enumerate(hands)}))
    namers = {FrozenLakeEnv: lake_labels, CliffWalkingEnv: cliff_labels, TaxiEnv: taxi_labels}
    return namers[type(core)](core) if type(core) in namers else plain


def _draws_its_table(env: Any, blueprint: "Blueprint") -> bool:
    if not isinstance(getattr(env.unwrapped, "P", None), dict):
        return False
    with blueprint.make() as other:
        return bool(other.unwrapped.P != env.unwrapped.P)


def _trusted_task(env: Any, blueprint: "Blueprint", labels: Labels, gamma: float, cap: int) -> Task:
    from gymnasium.spaces import Discrete

    from mcexp.envs.gym_audit import MEND, audit
    from mcexp.mdp.graph import reachable

    if not env.has_wrapper_attr("P") or not isinstance(env.observation_space, Discrete):
        raise McexpError(f"a table needs Discrete observations and P; {MEND}")
    if _is_fickle(env) and getattr(env.unwrapped, "fickle_probability", 1) > 0:
        raise McexpError(f"a fickle passenger changes destination, which its table does not list; {MEND}")
    env.reset(seed=0)  # which may be where it fills its table
    names = filter(env.has_wrapper_attr, ("P", "initial_state_distrib", "observation_space", "action_space"))
    core = SimpleNamespace(**{name: env.get_wrapper_attr(name) for name in names})  # the outermost layer's
    masks, met = audit(core, blueprint, cap)
    task = table_task(core, labels, gamma, cap, masks)
    model = task.require_model("trusting its table")
    # If P has rows that the masks forbid, it cannot speak for the states whose masks were never seen.
    if masks and (model.legal != table_task(core, labels, gamma, cap).legal).any():
        for state in sorted(set(reachable(model, model.legal).nonzero()[0].tolist()) - met)[:1]:
            raise McexpError(
                f"play never reached {task.name_state(state)}, so its action mask is unknown; "
                f"leave the forbidden actions out of P, or {MEND}"
            )
    return task
