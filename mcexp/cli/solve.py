"""Print an environment's exact optima, values and optimal policy; with policy=..., that policy's values."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, cast

from mcexp.cli.common import Parser, say
from mcexp.errors import McexpError
from mcexp.text import counted, task_name

if TYPE_CHECKING:
    from mcexp.arrays import Floats
    from mcexp.mdp.solution import Solution
    from mcexp.mdp.task import Task

Figures = list[tuple[float, str]]
SOLVE_TWICE_UP_TO = 200_000  # transitions; the undiscounted optima are an extra


def main(argv: list[str]) -> None:
    parser = Parser(prog="mcexp solve", description=__doc__)
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="such as env=blackjack policy=stick_20")
    parser.add_argument("--config-dir", "-cd", metavar="DIR", help="your own config folder")
    args = parser.parse_intermixed_args(argv)

    from mcexp.api import solved
    from mcexp.config.making import draws

    solution, policy, settings = solved(args.overrides, args.config_dir)
    task, body = solution.task, _evaluated(solution, f"policy={policy}") if policy else _optimal(solution)
    size = f"{counted(len(task.states), 'state')}, {counted(task.n_actions, 'action')}"
    cap = counted(task.max_steps, "step")
    heading = f"{task_name(settings.config['env'])}: {size}, gamma {task.gamma:.12g}, a cap of {cap}"
    if draws(settings):
        heading += f"\nEach trial draws its own. This is the task of trial 0 at seed={settings.config['seed']}."
    say("\n\n".join([heading, *body]))


def _optimal(best: Solution) -> list[str]:
    figures = [(best.optimal_return, "optimal return within the cap (optimal_return)")]
    if not best.no_values:
        figures.append((best.policy_return, "return of policy=optimal within the cap"))
        figures.append((best.start_value, "optimal value at the start, uncapped"))
    figures.append((best.random_return, "return of policy=uniform within the cap"))
    figures += [*_undiscounted(best.task), *_after_changes(best.task)]
    return [_listed(figures), *_charts(best, "policy=optimal")]


def _evaluated(exact: Solution, title: str) -> list[str]:
    figures = [(exact.policy_return, f"return of {title} within the cap")]
    if not exact.no_values:
        figures.append((exact.start_value, f"value of {title} at the start, uncapped"))
    with suppress(McexpError):  # optimal episodes may last too long to solve, where the policy's do not
        figures.append((exact.optimal_return, "optimal return within the cap (optimal_return)"))
        figures += _after_changes(exact.task)
    return [_listed(figures), *_charts(exact, title)]


def _after_changes(task: Task) -> Figures:
    from mcexp.mdp.solution import solve

    phases = {point: replace(task, dynamics=model, changes={}) for point, model in task.changes.items()}
    return [
        (solve(phase).optimal_return, f"optimal return within the cap, after the change at {point:,}")
        for point, phase in phases.items()
    ]


def _undiscounted(task: Task) -> Figures:
    """The optima at gamma 1, which other sources often quote, where there are any."""
    from mcexp.mdp.solution import solve

    model = task.require_model("solving")
    if task.gamma == 1 or len(model.reward) > SOLVE_TWICE_UP_TO:
        return []
    try:
        best = solve(replace(task, gamma=1.0))
    except McexpError:
        return []
    if best.no_values:
        return []
    wins = (model.reward == 1) & (model.successor == model.end)
    what = "chance of reaching the goal" if (wins | (model.reward == 0)).all() else "undiscounted return"
    return [
        (best.optimal_return, f"best {what} within the cap (gamma 1)"),
        (best.start_value, f"best {what}, uncapped (gamma 1)"),
    ]


def _listed(figures: Figures) -> str:
    numbers = [f"{value:z.7f}" if value == 0 or 1e-4 <= abs(value) < 1e9 else f"{value:.4e}" for value, _ in figures]
    width = max(map(len, numbers))
    return "\n".join(f"  {number:>{width}}  {label}" for number, (_, label) in zip(numbers, figures, strict=True))


def _charts(exact: Solution, title: str) -> list[str]:
    from mcexp.paper.policy_text import draw_policy, draw_values

    if exact.no_values:
        return [f"There are no uncapped values: {exact.no_values}"]
    task, v, policy = exact.task, exact.model_v, exact.model_policy
    title += " before any change" * bool(task.changes)
    if task.layout and task.layout.kind == "track":
        return _track_charts(task, task.layout.panels[0].marks, v, policy, title)
    shown = len(task.states)
    terminal = task.require_model("solving").terminal[:shown]
    values = draw_values(task.layout, task.states, v[:shown])
    actions = draw_policy(task.layout, task.states, task.actions, policy[:shown] > 0, terminal)
    return [f"Values of {title}, uncapped\n{values}", f"Actions of {title}\n{actions}"]


def _track_charts(task: Task, marks: list[str], v: Floats, policy: Floats, title: str) -> list[str]:
    """A cell holds many states, one per speed, so show the start line's values and one drive."""
    from mcexp.paper.policy_text import draw_values

    model, labels = task.require_model("solving"), cast(list[tuple[int, ...]], task.states)
    (starts,) = model.start.nonzero()
    values = draw_values(None, [labels[state] for state in starts], v[starts])
    cells, route = [list(row) for row in marks], list[int]()
    state = int(starts[v[starts].argmax()])
    while state != model.end and state not in route:
        cells[labels[state][0]][labels[state][1]] = str(len(route))
        route.append(state)
        pair = state * model.n_actions + int(policy[state].argmax())
        outcomes = slice(model.offsets[pair], model.offsets[pair + 1])
        state = int(model.successor[outcomes][model.probability[outcomes].argmax()])
    drive = "\n".join(" ".join(f"{cell:>2}" for cell in row) for row in cells)
    return [
        f"Values of {title} on the start line, uncapped\n{values}",
        f"Likeliest steps of {title} from its best start\n{drive}",
    ]
