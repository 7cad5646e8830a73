"""An update rule that keeps episodes in place of learning from them, on a tape that Python must empty in time."""

from typing import Annotated

from mcexp.engine.episode import Episode
from mcexp.engine.tables import Shape, Table

ROOM = 1 << 14  # steps between two emptyings
STATE, ACTION, REWARD, RATIO, LAST_STATE = range(5)  # the last is GOES_ON, except at an episode's last step
GOES_ON = -1
Tape = Annotated[Table, Shape("tape", 5, kept=False)]  # ROOM steps, and an episode that began before them
Length = Annotated[Table, Shape(1, whole=True, kept=False)]


def keep_episode(episode: Episode, tape: Tape, length: Length) -> None:
    for t in range(len(episode.states)):
        row = tape[length[0] + t]
        row[STATE], row[ACTION], row[LAST_STATE] = episode.states[t], episode.actions[t], GOES_ON
        row[REWARD], row[RATIO] = episode.rewards[t], episode.ratios[t]
    length[0] += len(episode.states)
    tape[length[0] - 1, LAST_STATE] = episode.last_state
