"""Functions and composed configs in place of files and words, and the example notebook."""

import importlib
import math
import sys
from pathlib import Path
from typing import Annotated

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from hydra import compose, initialize_config_dir

import mcexp
from mcexp import McexpError
from mcexp.config.hydra_internals import VERSION_BASE
from mcexp.files.places import BUILT_IN
from mcexp.parts import Option, Probability, Shape, Table, learn, state_value
from tests.cli.commands import command, write  # noqa: F401
from tests.tracking.conftest import empty_database, own_state_folder, store  # noqa: F401

SMALL = "trials=2", "episodes=20", "checkpoints=2", "debug=true"
QUICK = (*SMALL, "tracking=none")
Pair = Annotated[Table, Shape(2, initial=math.inf)]
SCALES, FRAME = np.array([1.0, 2.0]), pd.DataFrame()


class Kind(Option):
    plain = 0
    doubled = 1


def target(agent, reward, next_state, kind):
    return SCALES[kind] * reward + agent.gamma * state_value(agent, next_state)


def mine(agent, state, action, reward, next_state, lowest: Pair, kind: Kind = Kind.plain, unused: Probability = 1):
    learn(agent, state, action, target(agent, reward, next_state, kind))
    lowest[0] = min(lowest[0], reward)


def mine_end(lowest):
    lowest[1] = 7


def paying(amount):
    def bonus(agent, state, action):
        learn(agent, state, action, amount)

    return bonus


def test_a_function_is_a_part_with_all_that_it_uses():
    line = "env=cliff", "step_size=constant", *QUICK
    result = mcexp.run(*line, algorithm=mine)
    assert (result.q == mcexp.run(*line, "algorithm=q_learning").q).all()
    assert result.tables["lowest"].tolist() == [[-100, 7]] * 2
    assert (mcexp.run(*line, "algorithm.kind=doubled", algorithm=mine).q == 2 * result.q).all()
    with pytest.raises(McexpError, match="there is no algorithm=mine"):
        mcexp.run(*line, "algorithm=mine")


def test_a_task_and_a_metric_may_be_functions_too():
    def coin(rng, sides: int = 2):
        return mcexp.finite_task([("s", side, 1, None, rng.random()) for side in range(sides)])

    def pulls(visits):
        return visits.sum()

    result = mcexp.run(
        "env.sides=3", *QUICK, env=coin, metrics=[{"_target_": pulls, "direction": "higher"}, "max_error"]
    )
    assert (result.q.shape, result.curves.pulls.tolist()) == ((2, 1, 3), [10, 20] * 2)
    assert mcexp.solve(env=coin).q.shape == (1, 2)


@pytest.mark.usefixtures("store")
def test_a_function_that_changes_is_a_new_run_and_each_can_be_reproduced(command):  # noqa: F811
    first, again, other = (mcexp.run("env=bandit", *SMALL, algorithm=paying(amount)) for amount in (1.0, 1.0, 2.0))
    assert first.run_id == again.run_id != other.run_id
    assert (first.q.max(), other.q.max()) == (1, 2)
    assert len(mcexp.compare(first, other)) == 2
    assert len(mcexp.compare(one for one in (first, other))) == 2
    assert "2/2" in command("reproduce", first.run_id, "--trust").out


def test_a_sweep_returns_its_results_in_order_and_they_show_themselves():
    results = mcexp.multirun("env=bandit,cliff", *QUICK, algorithm=["sarsa", mine])
    names = [(result.config["env"]["name"], result.config["algorithm"]["name"]) for result in results]
    assert names == [("bandit", "sarsa"), ("bandit", "mine"), ("cliff", "sarsa"), ("cliff", "mine")]
    assert results._repr_html_().count("<tr>") == 5
    assert "sarsa on bandit" in results[0]._repr_html_()


def test_what_cannot_be_stored_or_fails_is_named():
    def sized(agent, state, action):
        learn(agent, state, action, len(FRAME))

    def failing(q):
        return 1 // 0

    for keywords, message in (
        ({"algorithm": sized}, "sized uses `FRAME`, a DataFrame"),
        ({"algorithm": lambda: None}, "give a function made by `def`"),
        ({"algorithm": [paying(1), paying(2)]}, "have one name"),
        ({"metrics": [failing]}, "ZeroDivisionError"),
    ):
        with pytest.raises(McexpError, match=message):
            mcexp.multirun(*QUICK, **keywords)


def test_a_config_from_the_users_own_app():
    write(
        "app/train.yaml", "out: elsewhere\nrate: 0.5\nenv: {name: cliff, gamma: '${rate}'}\nalgorithm: sarsa\nseed: 3"
    )
    with initialize_config_dir(str(Path("app").absolute()), **VERSION_BASE):
        result = mcexp.run(compose("train"), *QUICK)
    assert result.config == mcexp.run("env=cliff", "env.gamma=0.5", "algorithm=sarsa", "seed=3", *QUICK).config
    assert (mcexp.run(result.config, "tracking=none", "debug=true").q == result.q).all()
    with pytest.raises(McexpError, match="slip for trials"):
        mcexp.run({"trails": 3, "tracking": "none"})


def test_a_config_composed_from_mcexps_own_files():
    words = ["env=random_walk", "algorithm=td0", "steps=50", "trials=2", "debug=true", "tracking=none"]
    with initialize_config_dir(str(BUILT_IN), **VERSION_BASE):
        result = mcexp.run(compose("config", words))
    assert (result.config, result.run_id) == (mcexp.run(*words).config, None)


def test_the_example_notebook_runs_and_shows_its_figures():
    notebook = nbformat.read(Path(__file__).parents[2] / "docs" / "notebook.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=600).execute()
    shown = [kind for cell in notebook.cells for output in cell.get("outputs", ()) for kind in output.get("data", ())]
    assert shown.count("image/png") == 2
    assert shown.count("text/html") >= 3


def test_a_value_that_a_cell_gives_to_a_modules_constant_is_used(monkeypatch):
    write("my_constants.py", "EPSILON = 0.1")
    monkeypatch.syspath_prepend(Path.cwd())
    constants = importlib.import_module("my_constants")
    monkeypatch.setitem(sys.modules, "my_constants", constants)

    def fixed():
        return constants.EPSILON

    for value in (0.25, 0.5):
        constants.EPSILON = value
        assert (mcexp.run(*QUICK, schedule=fixed).curves["epsilon"] == value).all()


def test_an_array_is_swept():
    results = mcexp.multirun(*QUICK, "schedule=constant", **{"schedule.value": np.array([0.25, 0.5])})
    assert [result.config["schedule"]["value"] for result in results] == [0.25, 0.5]
