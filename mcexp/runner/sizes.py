"""How much memory a run takes, so that one that cannot fit is refused before it starts."""

from mcexp.errors import McexpError
from mcexp.mdp.task import Task
from mcexp.runner.memory import usable_memory

PER_STEP = 56  # bytes of an episode's buffer
PER_WORKING_ENTRY = 96  # a table entry while it is learned and scored
PER_KEPT_ENTRY = 32  # value and visits, in the result and on their way to the store
PER_CHECKPOINT = 400  # a row of curves, likewise


def working_bytes(task: Task) -> int:
    """What one trial holds while it is played."""
    return PER_STEP * task.max_steps + PER_WORKING_ENTRY * task.n_states * task.n_actions


def check_memory(task: Task, trials: int, checkpoints: int, workers: int) -> None:
    tables = trials * PER_KEPT_ENTRY * task.n_states * task.n_actions
    needs = {
        "trials, or use a smaller model": tables,
        "trials or checkpoints": trials * checkpoints * PER_CHECKPOINT,
        "workers or env.max_steps": min(workers, trials) * working_bytes(task),
    }
    available = usable_memory()
    if sum(needs.values()) > available / 2:
        raise McexpError(
            f"this run needs about {sum(needs.values()) / 2**30:,.1f} GB of memory, more than half of the "
            f"{available / 2**30:,.1f} GB that it may use; lower {max(needs, key=needs.__getitem__)}"
        )
