"""Blackjack from an infinite deck (Sutton and Barto, example 5.1)."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

from mcexp.bounds import Discount, EpisodeCap
from mcexp.errors import McexpError
from mcexp.mdp.layout import Layout, Panel
from mcexp.mdp.rules import finite_task
from mcexp.mdp.task import Task

Hand = tuple[int, bool]  # its sum, and whether an ace in it counts 11
ACE = 1
CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
SUMS = range(12, 22)
STATES = list(product(SUMS, CARDS, (False, True)))  # (sum, dealer's card, usable ace)
ACTIONS = ["stick", "hit"]
NATURAL = "natural"  # settled at the deal, so it is a state of the model but of no table


def blackjack(
    start: tuple[int, int, bool] | None = None, gamma: Discount = 1.0, max_steps: EpisodeCap = 10_000
) -> Task:
    if start is not None and tuple(start) not in STATES:
        raise McexpError(
            f"env.start={list(start)} is no blackjack state; give a sum from 12 to 21, the dealer's card "
            "from 1 (ace) to 10 and whether an ace is usable, such as [13,2,true]"
        )
    task = finite_task(
        _outcomes,
        states=[*STATES, NATURAL],
        actions=ACTIONS,
        start=_deal() if start is None else tuple(start),
        gamma=gamma,
        max_steps=max_steps,
    )
    return replace(task, states=list(STATES), layout=chart({state: n for n, state in enumerate(STATES)}))


def chart(index: dict[Any, int]) -> Layout:
    """The book's two panels, given the index of each (sum, dealer's card, usable ace)."""
    panels = [
        Panel([[index[total, card, usable] for card in CARDS] for total in reversed(SUMS)], title)
        for usable, title in ((True, "usable ace"), (False, "no usable ace"))
    ]
    return Layout(
        panels,
        ["S", "H"],
        row_title="player's sum",
        column_title="dealer's card",
        row_labels=[str(total) for total in reversed(SUMS)],
        column_labels=["A" if card == ACE else str(card) for card in CARDS],
    )


def _outcomes(state: Any, action: str) -> Iterator[tuple[float, Hashable, float]]:
    if state == NATURAL:
        if action == "stick":
            matched = 2 * CARDS[ACE] * CARDS[10]
            yield from ((1 - matched, None, 1.0), (matched, None, 0.0))
        return
    total, shown, usable = state
    merged: dict[tuple[Hashable, float], float] = defaultdict(float)
    if action == "hit":
        for card, chance in CARDS.items():
            drawn, soft = _add((total, usable), card)
            merged[(None, -1.0) if drawn > 21 else ((drawn, shown, soft), 0.0)] += chance
    else:
        for (dealer, _), chance in _draw_to(17, _add((0, False), shown)).items():
            merged[None, 1.0 if dealer > 21 or dealer < total else -1.0 if dealer > total else 0.0] += chance
    yield from ((chance, following, reward) for (following, reward), chance in merged.items())


def _deal() -> dict[Hashable, float]:
    start: dict[Hashable, float] = defaultdict(float)
    for first, second in product(CARDS, CARDS):
        hand, dealt = _add(_add((0, False), first), second), CARDS[first] * CARDS[second]
        if hand[0] == 21:
            start[NATURAL] += dealt
            continue
        for ((total, usable), chance), shown in product(_draw_to(12, hand).items(), CARDS):
            start[total, shown, usable] += dealt * chance * CARDS[shown]
    return start


def _add(hand: Hand, card: int) -> Hand:
    total, usable = hand
    hard = total - 10 * usable + card
    soft = (usable or card == ACE) and hard + 10 <= 21
    return hard + 10 * soft, soft


@cache
def _draw_to(least: int, hand: Hand) -> dict[Hand, float]:
    """The chance of each final hand, for one who hits below `least`."""
    if hand[0] >= least:
        return {hand: 1.0}
    finals: dict[Hand, float] = defaultdict(float)
    for card, chance in CARDS.items():
        for final, onward in _draw_to(least, _add(hand, card)).items():
            finals[final] += chance * onward
    return finals
