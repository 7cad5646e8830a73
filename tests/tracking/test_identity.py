"""A finished run is reused if, and only if, training now would give the same bits."""

import json
import random
import shutil
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import mcexp
from mcexp.engine.compile import compiler
from mcexp.errors import McexpError
from mcexp.record.unfinished import Unfinished
from tests.tracking.helpers import artifacts, assert_same, command, job, statuses
from tests.tracking.studies import PAYING, STEPPED, run, write, write_stepped, write_world

pytestmark = pytest.mark.usefixtures("store")
RULE = ("algorithm=mine", "env=bandit")


def stored(result):
    folder = artifacts(result.run_id) / "sources"
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def write_rule(target, top=""):
    body = f"def rule(agent, episode):\n    set_value(agent, 0, 0, {target})\n"
    write({"mine.py": f"import numpy as np\nfrom mcexp.parts import *\n{top}\n{body}"})
    write({"conf/algorithm/mine.yaml": "_target_: mine.rule\ngoal: control\n"})


def reproduces(capsys, run_id):
    """From a supplement, with the study's own files gone."""
    assert command(capsys, "export", run_id, "--out", "paper")[0] == 0
    for path in Path().iterdir():
        if path.name != "paper":
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    return command(capsys, "reproduce", "paper", "--trust")[0] == 0


def test_an_environment_that_no_import_leads_to(capsys):
    write_stepped(1)
    first = run(*STEPPED)
    write({"my_env/pay.py": PAYING.format(reward=1).replace("(gym.Env):", '(gym.Env):\n    """Pays."""  # well')})
    assert run(*STEPPED).run_id == first.run_id
    write_stepped(7)
    second = run(*STEPPED)
    assert (first.q.max(), second.q.max()) == (1, 7)
    assert set(stored(second)) == {"my_env/__init__.py", "my_env/pay.py"}
    assert reproduces(capsys, second.run_id)


def test_an_edit_that_a_short_replay_would_miss():
    for late in (1, 7):
        write_stepped(f"{late} * (self.resets > 3000)")
        assert run(*STEPPED, "episodes=3100", "trials=1", "step_size=constant", "step_size.value=1").q.max() == late


@pytest.mark.parametrize(
    ("reward", "name", "words"),
    [
        ("float(open(self.settings['data']).read())", "pay.txt", ["env.kwargs.data=pay.txt"]),
        ("float(open(self.settings['data']).read())", "pay.txt", ["env.kwargs.data=HERE/pay.txt"]),
        ("float(open('data/pay').read())", "data/pay", []),
        ("float(open(__file__[:-3] + '.txt').read())", "my_env/pay.txt", []),
        ("__import__('amount').PAY", "amount.py", []),
    ],
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_the_files_that_a_stepped_environment_reads(reward, name, words, capsys):
    write_stepped(reward)
    words = [*STEPPED, *(word.replace("HERE", str(Path.cwd())) for word in words)]
    results = []
    for amount in (1, 1, 7):
        write({name: "PAY = " * name.endswith(".py") + str(amount)})
        results.append(run(*words))
    assert [result.q.max() for result in results] == [1, 1, 7]
    assert results[0].run_id == results[1].run_id
    assert reproduces(capsys, results[2].run_id)


def test_a_file_that_is_first_read_late_in_training_is_stored_and_never_trusted(capsys):
    write_stepped("self.resets > 3000 and __import__('late').PAY")
    for amount in (1, 7):
        write({"late.py": f"PAY = {amount}"})
        result = run(*STEPPED, "episodes=3100", "trials=1", "step_size=constant", "step_size.value=1")
        assert result.q.max() == amount
    assert stored(result)["late.py"] == "PAY = 7"
    assert reproduces(capsys, result.run_id)


def test_data_that_changes_under_a_running_job_is_refused():
    write_stepped("float(__import__('pathlib').Path('pay.txt').read_text())")
    write({"pay.txt": "1"})
    with pytest.raises(McexpError, match=r"pay\.txt changed while"):
        job(*STEPPED, "trials=50", on_progress=lambda _: write({"new": "7"}) or Path("new").replace("pay.txt"))
    assert job(*STEPPED, "trials=50").q.max(axis=2).min() == 7


def test_a_class_from_a_notebooks_cell(monkeypatch):
    results = []
    for bonus in (1, 1, 7):
        cell = {"__name__": "__main__", "BONUS": bonus}
        exec(PAYING.format(reward="BONUS * (self.resets > 3000)"), cell)
        monkeypatch.setitem(gymnasium.registry, "Cell-v0", gymnasium.envs.registration.EnvSpec("Cell-v0", cell["Pay"]))
        results.append(run("env=gymnasium", "env.id=Cell-v0").run_id)
    assert results[0] == results[1] != results[2]


@pytest.mark.parametrize("reading", ["np.loadtxt(data)", "pyarrow.csv.read_csv(data).column_names[0]"])
def test_a_model_built_from_a_file_that_text_names(reading, capsys):
    write_world(reading, "import pyarrow.csv", "data: str = 'pay.csv'")
    for amount in (1, 7):
        write({"pay.csv": f"{amount}\n"})
        result = run("env=mine")
        assert result.q.max() == amount
    assert reproduces(capsys, result.run_id)


def test_a_model_file_is_known_by_what_it_says():
    model = "start: s\ntransitions:\n  - [s, a, 1, null, {}]\n"
    results = []
    for text in (model.format(1), "# A comment.\n" + model.format(1.0), model.format(7)):
        write({"model.yaml": text})
        results.append(run("env=file", "env.path=model.yaml"))
    assert results[0].run_id == results[1].run_id
    assert results[2].q.max() == 7


def test_a_part_saved_while_it_compiles_is_stored_as_it_ran(monkeypatch):
    write_rule(0.9)
    compiled = compiler.compiled
    with monkeypatch.context() as patch:
        patch.setattr(compiler, "compiled", lambda *words: write_rule(0.1) or compiled(*words))
        first = run(*RULE)
    assert first.q[0, 0, 0] == 0.9
    assert "0.9" in stored(first)["mine.py"]
    assert run(*RULE).q[0, 0, 0] == 0.1


@pytest.mark.parametrize(
    "helper",
    [
        "@numba.vectorize\ndef f(x):\n    return x * K",
        "@numba.njit(cache=True)\ndef f(x):\n    return x * K",
        "def f(x):\n    pass\n@numba.extending.overload(f)\ndef _(x):\n    return lambda x: x * K",
    ],
    ids=["vectorize", "cached", "overload"],
)
def test_a_helper_that_numba_wraps(helper):
    write_rule("f(1.0)", "from helpers import f")
    write({"helpers.py": f"import numba\nfrom constants import K\n{helper}\n"})
    for k in (2.0, 3.0):
        write({"constants.py": f"K = {k}"})
        assert run(*RULE).q[0, 0, 0] == k
    assert not list(Path().rglob("__pycache__"))


def test_only_what_ran_is_stored_and_never_a_secret():
    top = "open('.env').close(); open('api_token.txt').close(); open('log.txt', 'a').close()\n"
    top += "def unused():\n    import private\nif __name__ == '__main__':\n    import private"
    write_world(1, top)
    write({"private.py": "", ".env": "", "api_token.txt": "", "other.py": ""})
    assert set(stored(run("env=mine"))) == {"world.py"}


def test_the_callers_own_modules_are_left_alone(monkeypatch):
    write_world(1)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "world", raising=False)
    theirs = __import__("world")
    write_world(7)
    assert run("env=mine").q.max() == 7
    assert sys.modules.pop("world") is theirs


def test_each_job_meets_its_modules_as_a_new_process_would():
    write_world("rng.random()", "rng = np.random.default_rng(0)")
    assert {run("env=mine", f"seed={seed}").q.max() for seed in range(3)} == {np.random.default_rng(0).random()}


@pytest.mark.parametrize(("reward", "top"), [("np.random.random()", ""), ("R", "R = np.random.default_rng().random()")])
def test_a_task_that_comes_out_differently_each_time_is_refused(reward, top):
    write_world(reward, top)
    with pytest.raises(McexpError, match="env=world comes out differently"):
        run("env=mine")
    assert not statuses()


@pytest.mark.parametrize(
    ("target", "top"),
    [("np.random.random()", ""), ("draw()", "from random import random as draw"), ("R", "R = np.random.random()")],
)
def test_a_rule_that_draws_from_a_global_generator_is_refused(target, top):
    write_rule(target, top)
    with pytest.raises(McexpError, match="no run could be repeated"):
        run(*RULE)


def test_a_forced_run_starts_from_nothing(monkeypatch, trainings):
    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("mcexp.runner.collect.Collector.result", interrupted)
        patch.setattr("mcexp.record.unfinished.SAVE_EVERY_SECONDS", 0)
        patch.setattr(Unfinished, "clear", interrupted)
        for words in ([], [], ["force=true"]):
            with pytest.raises(KeyboardInterrupt):
                job(*words)
    assert trainings == [0, 4, 0]


class Study:
    """A study whose every number may be edited, and whose every file may gain a comment."""

    def __init__(self):
        self.numbers = {"step": 1, "scale": 1, "weights": 1, "reward": 1, "prize": 1, "decay": 1, "lean": 1}
        self.remarks = dict.fromkeys(["rule.py", "lab/tools.py", "world.py", "curve.py", "conf/env/mine.yaml"], 0)

    def write(self):
        files = {
            "rule.py": """
                from lab import tools
                from mcexp.parts import *
                def rule(agent, episode):
                    {doc}
                    discounted_returns(agent, episode)
                    for t in episode.visits:  {remark}
                        learn(agent, episode.states[t], episode.actions[t], tools.shaped(episode.returns[t]) + {step})
                """,
            "lab/tools.py": """
                import numpy as np
                WEIGHTS = np.loadtxt("weights.txt")
                def shaped(g, scale={scale}):
                    {doc}
                    {remark}
                    return scale * g + WEIGHTS[0]
                """,
            "world.py": """
                import json, pathlib, mcexp
                def world(data: str):
                    {doc}
                    prize = json.loads(pathlib.Path(data).read_text())
                    rules = [("s", "a", 0.5, "s", {reward}), ("s", "a", 0.5, None, 0), ("s", "b", 1, None, prize)]
                    return mcexp.finite_task(rules, start="s")  {remark}
                """,
            "curve.py": """
                def curve(episode: int):
                    {doc}
                    return 1 / (1 + episode * {decay})  {remark}
                """,
            "conf/env/mine.yaml": "_target_: world.world\ndata: prize.json {remark}\n",
            "conf/algorithm/mine.yaml": "_target_: rule.rule\ngoal: control\ninitial_value: {lean}\n",
            "conf/schedule/mine.yaml": "_target_: curve.curve\n",
            "weights.txt": "{weights} 0\n",
            "prize.json": "{prize}",
        }
        for name, text in files.items():
            count = self.remarks.get(name, 0)
            doc = f'"""Draft {count}."""' * (count % 2)
            write({name: "\n" * count + text.format(doc=doc, remark=f"# {count}" * bool(count), **self.numbers)})


@pytest.mark.parametrize("seed", range(2))
def test_whatever_is_edited_a_reused_run_equals_a_fresh_one_and_a_comment_never_retrains(seed):
    chance, study, seen = random.Random(seed), Study(), {}
    words = ["env=mine", "algorithm=mine", "schedule=mine", "debug=true"]  # plain Python, as each edit would compile
    for _ in range(30):
        if chance.random() < 0.5:
            study.remarks[chance.choice(list(study.remarks))] += 1
        else:
            study.numbers[chance.choice(list(study.numbers))] = chance.choice([1, 2])
        study.write()
        result, version = run(*words), json.dumps(study.numbers)
        assert_same(result, run(*words, "tracking=none"))
        assert (result.run_id in seen.values()) == (version in seen)
        assert seen.setdefault(version, result.run_id) == result.run_id
    assert 5 < len(seen) < 25
    assert_same(mcexp.load(result.run_id), run(*words[:-1], "tracking=none"))
