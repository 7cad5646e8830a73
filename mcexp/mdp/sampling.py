"""Tables from which one random number draws an outcome, whatever the number of outcomes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mcexp.jit import kernel
from mcexp.mdp.model import Model

MOST_SLOTS = 32
ROUNDING = 4e-16  # Gymnasium writes a third as 0.3333333333333333 and as 0.33333333333333337


class Aliases(NamedTuple):
    """Walker's alias method, for many distributions at once.

    Row r owns the equally likely slots `offsets[r]:offsets[r + 1]`. Slot i holds two outcomes: number 2i, if
    64 further random bits are below `cutoffs[i]`, and otherwise number 2i + 1.
    """

    offsets: NDArray[np.int64]
    cutoffs: NDArray[np.uint64]


def alias_tables(offsets: NDArray[np.int64], probability: NDArray[np.float64]) -> tuple[Aliases, NDArray[np.int64]]:
    """The tables for rows of probabilities, and the entry that each outcome number stands for."""
    kept, alias = _pair_up(offsets, probability)
    cutoffs = (np.clip(kept, 0, np.nextafter(1, 0)) * 2.0**64).astype(np.uint64)
    return Aliases(offsets, cutoffs), np.stack([np.arange(len(alias)), alias], axis=1).ravel()


def row_aliases(rows: NDArray[np.float64]) -> tuple[Aliases, NDArray[np.int32]]:
    """The tables for a dense matrix of weights, and the column that each outcome number stands for."""
    row, column = np.nonzero(rows)
    offsets = np.searchsorted(row, np.arange(len(rows) + 1))
    aliases, entries = alias_tables(offsets, rows[row, column].astype(np.float64))
    return aliases, column[entries].astype(np.int32)


def even_slots(model: Model) -> NDArray[np.int64] | None:
    """[state, slot, action] -> entry, if every probability is a whole number of a few equal slots."""
    distinct = np.unique(model.probability)
    pairs = model.n_states * model.n_actions
    roomiest = max(4 * len(model.probability), 2**16) // pairs
    for slots in range(1, min(MOST_SLOTS, roomiest) + 1) if len(distinct) <= 8 * MOST_SLOTS else ():
        shares = np.rint(distinct * slots)
        if shares.min() > 0 and np.abs(shares / slots - distinct).max() <= ROUNDING:
            entries = np.zeros((pairs, slots), np.int64)
            repeats = np.rint(model.probability * slots).astype(np.int64)
            entries[model.legal.ravel()] = np.repeat(np.arange(len(repeats)), repeats).reshape(-1, slots)
            return np.ascontiguousarray(entries.reshape(model.n_states, -1, slots).swapaxes(1, 2))
    return None


@kernel
def _pair_up(
    offsets: NDArray[np.int64], probability: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Vose's construction: fill each slot that is short of an even share from one that has too much."""
    kept = np.empty(len(probability))
    alias, waiting = np.empty(len(kept), np.int64), np.empty(len(kept), np.int64)
    for row in range(len(offsets) - 1):
        first, last = offsets[row], offsets[row + 1]
        total = 0.0
        for entry in range(first, last):
            total += probability[entry]
        short, long = first, last  # waiting[first:short] are short, and waiting[long:last] have too much
        for entry in range(first, last):
            kept[entry], alias[entry] = probability[entry] * (last - first) / total, entry
            if kept[entry] < 1:
                waiting[short], short = entry, short + 1
            else:
                waiting[long - 1], long = entry, long - 1
        while short > first and long < last:
            taker, giver = waiting[short - 1], waiting[long]
            alias[taker] = giver
            kept[giver] -= 1 - kept[taker]
            if kept[giver] < 1:
                waiting[short - 1], long = giver, long + 1
            else:
                short -= 1
    return kept, alias
