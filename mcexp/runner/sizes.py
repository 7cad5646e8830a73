"""How much memory a run takes, so that one that cannot fit is refused before it starts."""

from math import inf, prod

from mcexp.engine.program import Program
from mcexp.errors import McexpError
from mcexp.mdp.occupancy import pair_visits
from mcexp.runner.logging_trials import BYTES_A_STEP, BYTES_AT_WORK, MOST_STEPS, TOO_MANY
from mcexp.runner.memory import usable_memory

PER_STEP = 56  # bytes of an episode's buffer
PER_WORKING_ENTRY = 96  # a table entry while it is learned and scored
PER_KEPT_ENTRY = 32  # value and visits, in the result and on their way to the store
PER_CHECKPOINT = 400  # a row of curves, likewise
PER_NUMBER = 8
COPIES = 2  # of any other table: in the result or at work, and on its way to the store or to a metric
PER_DRAWN_OUTCOME, PER_DRAWN_TASK = 200, 20_000  # a trial's own model, solved and ready to draw from


def working_bytes(program: Program) -> int:
    """What one trial holds while it is played."""
    task = program.task
    numbers = sum(prod(table.size) for table in program.tables.values()) + _policy_numbers(program)
    own_model = PER_DRAWN_TASK + PER_DRAWN_OUTCOME * len(task.model.reward) if task.model and program.drawn else 0
    tables = PER_WORKING_ENTRY * task.legal.size + COPIES * PER_NUMBER * numbers
    return PER_STEP * task.max_steps + tables + own_model + BYTES_A_STEP * _kept_steps(program)


def _kept_steps(program: Program) -> int:
    """About how many steps a trial keeps. Without a model there is no telling, so the limit is assumed."""
    task, method, budget = program.task, program.method, program.budget
    if not method.update.is_offline or method.behaviour is None:
        return 0
    if not task.model or budget.steps < inf:
        return int(min(budget.steps, budget.episodes * task.max_steps, MOST_STEPS if not task.model else inf))
    return int(budget.episodes * pair_visits(task.model, method.behaviour, 1.0, task.max_steps).sum())


def snapshot_bytes(program: Program) -> int:
    """Of one trial at one checkpoint."""
    entries = program.task.legal.size if program.method.learn == "q" else program.task.n_states
    return 2 * PER_NUMBER * entries + _kept_bytes(program)


def _kept_bytes(program: Program) -> int:
    kept = sum(prod(table.size) for table in program.tables.values() if table.kept)
    return PER_NUMBER * (kept + _policy_numbers(program))


def _policy_numbers(program: Program) -> int:
    policy, task = program.method.rule.get("policy"), program.task
    return task.legal.size * (task.max_steps if policy.takes("t") else 1) if policy else 0


def _large_table(program: Program) -> str:
    """A remark on the largest table, if it dwarfs the usual ones."""
    sizes = {key.rpartition(".")[2]: table.size for key, table in program.tables.items()}
    name = max(sizes, key=lambda name: prod(sizes[name]), default="")
    if not name or prod(sizes[name]) <= 4 * (program.task.legal.size + program.task.max_steps):
        return ""
    shape = " x ".join(f"{length:,}" for length in sizes[name])
    return f" (the table `{name}` of {program.method.update.function.__name__} is {shape})"


def check_memory(program: Program, trials: int, checkpoints: int, workers: int, snapshots: bool = False) -> None:
    table, kept = _large_table(program), PER_KEPT_ENTRY * program.task.legal.size + COPIES * _kept_bytes(program)
    timed = any("time" in shape.axes for part in program.parts.values() for shape in part.tables.values())
    snapshot = snapshots * COPIES * snapshot_bytes(program)
    if (steps := _kept_steps(program)) > MOST_STEPS:
        raise McexpError(f"a trial would take about {steps:,} steps, but {TOO_MANY}")
    needs = {
        "workers or episodes": min(workers, trials) * steps * BYTES_AT_WORK,
        f"trials{' or env.max_steps' * timed}, or use a smaller model{table}": trials * kept,
        "trials or checkpoints": trials * checkpoints * PER_CHECKPOINT,
        f"workers or env.max_steps{table}": min(workers, trials) * working_bytes(program),
        "trials or checkpoints, or leave out snapshots=true": trials * checkpoints * snapshot,
    }
    available = usable_memory()
    if sum(needs.values()) > available / 2:
        raise McexpError(
            f"this run needs about {sum(needs.values()) / 2**30:,.1f} GB of memory, more than half of the "
            f"{available / 2**30:,.1f} GB that it may use; lower {max(needs, key=needs.__getitem__)}"
        )
