"""How often a user's rule updated each entry. N cannot say, since only `learn` counts it.

Within one call of the rule, a `learn` and a `set_value` of the same entry are one update, as when a rule clips
what it has just learned.
"""

import numpy as np
from numpy.typing import NDArray

Tally = NDArray[np.int64]  # [state, column, field]. The row for `end` is never updated, and counts the calls.
UPDATES, CALL, UNPAIRED = range(3)  # so far; the latest call to write here; its LEARNED and SET writes, added up
LEARNED, SET = 1, -1


def empty_tally(table_shape: tuple[int, ...]) -> Tally:
    return np.zeros((*table_shape, 3), np.int64)


def next_call(tally: Tally) -> None:
    tally[len(tally) - 1, 0, CALL] += 1


def note_write(tally: Tally, state: int, column: int, how: int) -> None:
    call = tally[len(tally) - 1, 0, CALL]
    unpaired = tally[state, column, UNPAIRED] * (tally[state, column, CALL] == call)
    tally[state, column, UPDATES] += unpaired * how >= 0
    tally[state, column, CALL], tally[state, column, UNPAIRED] = call, unpaired + how


def updates(visits: NDArray[np.int64], tallies: Tally) -> NDArray[np.int64]:
    """What a batch of trials reports. A rule that only learns keeps no tally, and a user's may raise N by itself."""
    return np.maximum(visits, tallies[..., UPDATES]) if tallies.size else visits
