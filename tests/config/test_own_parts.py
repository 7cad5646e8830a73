"""A user's parts, written into an empty folder as the docs describe."""

import re
import sys
import textwrap
from pathlib import Path

import pytest

from mcexp import McexpError
from mcexp.cli import main
from mcexp.config.assembly import assemble
from mcexp.config.jobs import settings_from
from tests.support import assert_mean, final, run

DOCS = Path(__file__).parents[2] / "docs" / "extending.md"
SMALL = "trials=2 episodes=300 checkpoints=2"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(textwrap.dedent(text), encoding="utf-8")


def write_rule(body):
    write({"conf/algorithm/mine.yaml": "_target_: mine.rule\ngoal: control\n"})
    write({"mine.py": f"import numpy as np\nfrom mcexp.parts import *\n\ndef rule(agent, episode):\n    {body}\n"})


@pytest.fixture
def documented():
    """Every file that docs/extending.md shows."""
    files = dict(
        re.findall(r"^`([\w/]+\.(?:py|yaml))`\n\n```\w+\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.S | re.M)
    )
    write(files)
    return files


def test_the_documented_rule_is_the_starters_and_fits_in_20_lines(documented):
    assert main(["init", "study"]) == 0
    for name in ("lambda_return.py", "conf/algorithm/lambda_return.yaml"):
        assert documented[name] == Path("study", name).read_text(encoding="utf-8")
    assert documented["lambda_return.py"].count("\n") <= 20


def test_the_documented_rule_is_monte_carlo_at_lambda_one(documented):
    line = f"env=gridworld env.max_steps=20 {SMALL}"  # whole rewards, so that no sum rounds
    assert (run(f"{line} algorithm=lambda_return algorithm.lam=1").q == run(f"{line} algorithm=mc_control").q).all()
    assert (run(f"{line} algorithm=lambda_return algorithm.lam=0.5").q != run(f"{line} algorithm=mc_control").q).any()


def test_the_documented_schedule_exploration_and_own_table(documented):
    line = "env=bandit env.means=[0,1,5] env.noise=0 trials=1 episodes=40 checkpoints=4 debug=true"
    assert run(f"{line} schedule=halving schedule.every=10").curves.epsilon.tolist() == [1, 0.5, 0.25, 0.125]
    assert run(f"{line} exploration=try_first exploration.tries=4").visits.tolist() == [[[4, 4, 32]]]


def test_the_documented_environments(documented):
    corridor = run("env=corridor env.length=3 env.gamma=0.5 trials=2 episodes=2000")
    assert final(corridor, "regret").max() < 1e-12
    assert corridor.reference.optimal_return == 0.25
    dice = run("env=dice algorithm=mc_prediction trials=20 episodes=500 checkpoints=1")
    assert_mean(final(dice, "start_value"), -6)


def test_an_edited_helper_is_never_run_stale():
    write_rule("learn(agent, episode.states[0], episode.actions[0], helpers.target())")
    write({"mine.py": "import helpers\n" + Path("mine.py").read_text()})
    for number in (3, 4):
        write(
            {
                "helpers.py": "from constants import N\ndef target():\n    return N * 1.0\n",
                "constants.py": f"N = {number}",
            }
        )
        assert run(f"algorithm=mine {SMALL}").q.max() == number
    assert set(assemble(settings_from(["algorithm=mine"])).sources()) == {"mine.py", "helpers.py", "constants.py"}
    assert not list(Path().rglob("__pycache__"))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("open('log.txt')", r"mine.py, line 5: Numba cannot compile this.*open.*debug=true"),
        ("episode.reward[0]", r"mine.py, line 5: Numba cannot compile this.*'reward'"),
        ("lern(agent, 0, 0, 1.0)", r"mine.py, line 5: Numba cannot compile this.*lern"),
        ("learn(agent, 0, 1.0)", r"mine.py, line 5: Numba cannot compile this.*learn"),
        ("learn(agent, 0.5, 0, 1.0)", r"mine.py, line 5: Numba cannot compile this.*float64"),
        ("return (", r"mine.py, line 5: '\(' was never closed"),
        ("episode.returns[10_000] = 1", r"IndexError.*debug=true"),
        ("learn(agent, 99, 0, 1.0)", r"outside the table"),
    ],
)
def test_a_faulty_part_gets_one_short_line(body, message):
    write_rule(body)
    with pytest.raises(McexpError, match=message) as refusal:
        run(f"algorithm=mine {SMALL}")
    assert "\n" not in str(refusal.value)
    assert len(str(refusal.value)) < 300 + len(str(Path.cwd()))


def test_plain_python_runs_what_numba_cannot():
    write_rule("open('log.txt', 'a').close(); learn(agent, 0, 0, 2.0)")
    assert run(f"algorithm=mine {SMALL} debug=true").q.max() == 2
    assert Path("log.txt").exists()


def test_an_illegal_action_is_caught():
    write({"conf/exploration/mine.yaml": "_target_: mine.act", "mine.py": "def act(state):\n    return 49\n"})
    with pytest.raises(IndexError, match="not legal"):
        run(f"env=gambler exploration=mine {SMALL} debug=true")


def test_a_missing_file_or_function_is_named():
    write({"conf/schedule/mine.yaml": "_target_: mine.curve"})
    with pytest.raises(McexpError, match=r"needs mine\.py"):
        run("schedule=mine")
    write({"mine.py": "def curves():\n    return 0.1\n"})
    with pytest.raises(McexpError, match="has no function curve"):
        run("schedule=mine")


def test_check_passes_the_starter_and_init_overwrites_nothing(capsys):
    assert main(["init", "."]) == 0
    assert main(["check"]) == 0
    assert "Checking algorithm=lambda_return" in capsys.readouterr().out
    write({"lambda_return.py": "# my work"})
    assert main(["init", "."]) == 1
    assert Path("lambda_return.py").read_text() == "# my work"


def test_check_catches_a_rule_that_ignores_its_seed(capsys):
    write_rule("learn(agent, episode.states[0], episode.actions[0], np.random.random())")
    assert main(["check", "algorithm=mine", "episodes=2000"]) == 1
    assert re.search(r"FAILED .*mine\.py, line 4.*draw all chance from `rng`", capsys.readouterr().out)


def test_a_changed_global_is_never_run_stale(tmp_path_factory, monkeypatch):
    library = tmp_path_factory.mktemp("elsewhere")
    (library / "lab_tools.py").write_text("TARGET = 1.0\ndef target():\n    return TARGET\n")
    monkeypatch.syspath_prepend(library)
    write_rule("learn(agent, 0, 0, target())\nfrom lab_tools import target")
    assert run(f"algorithm=mine {SMALL}").q.max() == 1
    sys.modules["lab_tools"].TARGET = 2.0
    with pytest.raises(McexpError, match="make it a setting"):
        run(f"algorithm=mine {SMALL}")


@pytest.mark.parametrize(
    ("body", "message"), [("return lvels[0]", "line 2: NameError"), ("levels.max()", "gives None; return a number")]
)
def test_a_faulty_schedule_is_named(body, message):
    write(
        {"conf/schedule/mine.yaml": "_target_: mine.curve\nlevels: [0.1]", "mine.py": f"def curve(levels):\n    {body}"}
    )
    with pytest.raises(McexpError, match=message):
        run("schedule=mine")


def test_a_simulator_may_keep_a_table(documented):
    counting = "from mcexp.parts import Table\ndef roll(rolls: Table):\n    rolls[1, 0] += 1\n    return 0, 2.0, True\n"
    write({"worlds.py": documented["worlds.py"] + counting})
    result = run(f"env=dice algorithm=mc_prediction {SMALL} debug=true")
    assert set(result.curves.rollout_return) == set(result.curves.start_value) == {2}
