"""The working, as one would do it by hand. Every return shown is one that the update rule produced."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from mcexp.errors import McexpError
from mcexp.files.labels import label_text
from mcexp.logs.estimate import Estimate
from mcexp.logs.frames import natural_order, pair_order
from mcexp.logs.log import UNKNOWN
from mcexp.logs.options import OFFLINE, WEIGHTED
from mcexp.logs.replay import Averages
from mcexp.text import printable

MOST_STEPS = 5000
MOST_TERMS = 16  # of one return; the middle of a longer sum is left out


def explanation(estimate: Estimate) -> str:
    log = estimate.log
    if estimate.options.sampling in OFFLINE:
        raise McexpError(
            f"{estimate.options.sampling} sampling is no average of logged returns, so it has no working to show; "
            "leave explain out"
        )
    if len(log.reward) > MOST_STEPS:
        raise McexpError(
            f"the working is shown for at most {MOST_STEPS:,} steps, and {log.name} has {len(log.reward):,}; "
            "explain a part of it"
        )
    states = [printable(label_text(state)) for state in log.states]
    actions = [printable(label_text(action)) for action in log.actions]
    order = natural_order(log.states)
    v = estimate.averages(estimate.states)
    blocks = [_working(estimate, v, state, f"V({states[state]})", states) for state in order]
    if log.action is not None:
        pairs, q = log.pairs, estimate.averages(estimate.pairs)
        for pair in pair_order(log):
            name = f"Q({states[pairs.state[pair]]}, {actions[pairs.action[pair]]})"
            blocks.append(_working(estimate, q, pair, name, states))
    return "\n\n".join(filter(None, map("\n".join, blocks)))


def _working(estimate: Estimate, averages: Averages, entry: int, name: str, states: list[str]) -> Iterator[str]:
    log, options, visits = estimate.log, estimate.options, averages.visits
    own = np.flatnonzero(visits.entry == entry)
    if not len(own):
        return
    if options.alpha is None:
        own = own[visits.step[own].argsort()]  # a mean is the same in any order, so show the log's
    yield f"{name}, {options.visit} visit"
    with np.errstate(over="ignore"):
        weights = np.ldexp(visits.weight[own], visits.scale[own]) if options.sampling else np.ones(len(own))
    for visit, weight in zip(own, weights, strict=True):
        episode, step = averages.episode[visit], visits.step[visit]
        working = _return(estimate, episode, step, weight, name.startswith("Q"), states)
        weighs = f", weight {_number(weight)}" if options.sampling in WEIGHTED else ""
        place = f"episode {printable(log.episode_name(episode))}, t={step - log.offsets[episode]}"
        result = _number(visits.target[visit])
        yield f"  {place}: {result if working == result else f'{working} = {result}'}{weighs}"

    targets, value = visits.target[own], averages.value[entry]
    if np.isnan(value):
        yield f"  {name} has no estimate: every weight is 0"
    elif options.alpha is not None:
        yield f"  {name} = {_sum(map(_product, averages.share[own], targets))} = {_number(value)}"
    elif options.sampling in WEIGHTED:
        total = _sum(map(_number, weights))
        yield f"  {name} = ({_sum(map(_product, weights, targets))}) / ({total}) = {_number(value)}"
    else:
        yield f"  {name} = ({_sum(map(_number, targets))}) / {len(own)} = {_number(value)}"


def _return(estimate: Estimate, episode: int, step: int, weight: float, of_pair: bool, states: list[str]) -> str:
    """The sum that the rule worked out, spelt out."""
    log, gamma, sampling = estimate.log, estimate.options.gamma, estimate.options.sampling
    steps = slice(step, log.offsets[episode + 1])
    terms = [_number(reward) for reward in log.reward[steps]]
    if estimate.tails is not None and log.last[episode] != UNKNOWN:
        terms.append(f"V({states[log.last[episode]]})")
    if sampling in ("per_decision", "discounting_aware"):
        ratios = ", ".join(_elided([_number(ratio) for ratio in log.ratio[steps][int(of_pair) :]])) or "none"
        return f"rewards {', '.join(_elided(terms))}; ratios {ratios}; target"
    if gamma != 1:
        factors = [f"{_number(gamma)}{f'^{power}' * (power > 1)}" for power in range(len(terms))]
        terms[1:] = [f"{factor}*{_bracketed(term)}" for factor, term in zip(factors[1:], terms[1:], strict=True)]
    working = _sum(_elided(terms))
    return f"{_number(weight)}*({working})" if sampling == "ordinary" else working


def _number(number: float) -> str:
    return f"{number:z.7g}"


def _bracketed(term: str) -> str:
    return f"({term})" if term.startswith("-") else term


def _product(factor: float, number: float) -> str:
    return f"{_number(factor)}*{_bracketed(_number(number))}"


def _sum(terms: Iterable[str]) -> str:
    first, *rest = terms
    return " ".join([first, *(f"- {term[1:]}" if term.startswith("-") else f"+ {term}" for term in rest)])


def _elided(terms: Sequence[str]) -> Sequence[str]:
    return terms if len(terms) <= MOST_TERMS else [*terms[: MOST_TERMS - 3], "...", *terms[-2:]]
