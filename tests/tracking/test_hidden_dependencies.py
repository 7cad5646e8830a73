"""Roundabout ways in which a result depends on the user's files."""

import json
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient

import mcexp
from mcexp.errors import McexpError
from tests.tracking.helpers import artifacts, command
from tests.tracking.studies import PAYING, STEPPED, run, write, write_stepped, write_world
from tests.tracking.test_identity import RULE, reproduces, write_rule
from tests.tracking.test_versions import on_world, rows

pytestmark = [pytest.mark.usefixtures("store"), pytest.mark.filterwarnings("ignore:Only the newest")]
PAST_THE_REPLAY = ("episodes=3100", "trials=1", "step_size=constant", "step_size.value=1")
GUARDED = "\nif 'Guarded-v0' not in gym.registry:\n    gym.register('Guarded-v0', entry_point=Pay)\n"


@pytest.fixture(autouse=True)
def registry():
    before = dict(gymnasium.registry)
    yield
    gymnasium.registry.clear()
    gymnasium.registry.update(before)


def test_an_environment_that_registers_itself_only_once_is_trained_as_edited():
    for reward in (1, 7):
        write({"my_env.py": PAYING.format(reward=reward) + GUARDED})
        assert run("env=gymnasium", "env.id=my_env:Guarded-v0").q.max() == reward
    with pytest.raises(McexpError, match="registered by an earlier import"):
        run("env=gymnasium", "env.id=my_env:Guarded")


def test_a_registration_under_a_name_of_gymnasiums_is_the_users_own():
    lake = "gymnasium.envs.toy_text.frozen_lake:FrozenLakeEnv"
    for row in ("SG", "SFFG"):
        gymnasium.registry["FrozenLake-v1"] = gymnasium.envs.registration.EnvSpec(
            "FrozenLake-v1", lake, kwargs={"desc": [row]}
        )
        assert len(run("env=gymnasium", "env.id=FrozenLake-v1").states) == len(row)


@pytest.mark.parametrize(
    ("target", "top", "name"),
    [
        ("lib.bonus.bonus", "import lib.bonus", "lib/bonus.py"),
        ("getattr(consts, NAME)", "import consts\nNAME = 'bonus'", "consts.py"),
        ("consts.bonus", "import sys\nsys.path.insert(0, 'src')\nimport consts", "src/consts.py"),
        ("consts.bonus", "import sys\nsys.path.append('OUTSIDE')\nimport consts", "OUTSIDE/consts.py"),
    ],
)
def test_a_constant_that_a_rule_reaches_by_a_detour(target, top, name, tmp_path_factory, capsys):
    outside = str(tmp_path_factory.mktemp("elsewhere"))
    write_rule(target, top.replace("OUTSIDE", outside))
    for bonus in (0.9, 0.1):
        write({name.replace("OUTSIDE", outside): f"bonus = {bonus}"})
        result = run(*RULE)
        assert result.q[0, 0, 0] == bonus
    Path(outside, "consts.py").unlink(missing_ok=True)
    assert reproduces(capsys, result.run_id)


def test_a_helper_with_the_name_of_one_of_pythons_modules_is_refused():
    write({"sched.py": "DECAY = 0.9"})
    write_rule("sched.DECAY", "import sched")
    script = "import mcexp; mcexp.run('algorithm=mine', 'env=bandit')"
    ran = subprocess.run([sys.executable, "-P", "-c", script], capture_output=True, text=True)
    assert "sched.py has the name of one of Python's own modules" in ran.stderr


@pytest.mark.parametrize(
    "reading", ["np.memmap('pay.bin', dtype=float)[0]", "parquet.read_table('pay.parquet')['pay'][0].as_py()"]
)
def test_data_that_is_not_plainly_opened_for_reading(reading):
    write_stepped("PAY * (self.resets > 3000)")
    source = Path("my_env/pay.py")
    source.write_text(f"import numpy as np\nfrom pyarrow import parquet\nPAY = {reading}\n{source.read_text()}")
    for amount in (1.0, 7.0):
        np.array([amount]).tofile("pay.bin")
        pd.DataFrame({"pay": [amount]}).to_parquet("pay.parquet")
        assert run(*STEPPED, *PAST_THE_REPLAY).q.max() == amount


def test_a_data_frame_that_a_notebooks_class_reads(capsys):
    for amount in (1, 7):
        cell = {"__name__": "__main__", "PAY": pd.DataFrame({"pay": [amount]})}
        exec(PAYING.format(reward="self.resets > 3000 and PAY.pay[0]"), cell)
        gymnasium.registry["Cell-v0"] = gymnasium.envs.registration.EnvSpec("Cell-v0", cell["Pay"])
        assert run("env=gymnasium", "env.id=Cell-v0", *PAST_THE_REPLAY).q.max() == amount
    assert "the code that registers Cell-v0" in command(capsys, "export", "mcexp", "--out", "paper")[1]


def test_seeds_that_read_different_files_late_pool_until_one_of_the_files_changes():
    level = "np.loadtxt(f'levels/{self.np_random.integers(40)}.txt') + np.loadtxt('levels/all.txt')"
    write_stepped(f"float(self.resets > 3090 and {level})")
    write({"my_env/pay.py": "import numpy as np\n" + Path("my_env/pay.py").read_text()})
    write({f"levels/{name}.txt": "1" for name in [*range(40), "all"]})
    for seed in range(3):
        run(*STEPPED, *PAST_THE_REPLAY, f"seed={seed}")
    assert mcexp.compare("mcexp")["n"].tolist() == [3]
    write({"levels/all.txt": "7"})
    run(*STEPPED, *PAST_THE_REPLAY, "seed=3")
    assert mcexp.compare("mcexp")["n"].tolist() == [1]
    assert mcexp.compare("mcexp", all_versions=True)["n"].tolist() == [3, 1]


def test_an_edit_that_moves_a_fitted_default_is_still_a_new_version():
    write({"conf/env/mine.yaml": "_target_: world.world"})
    for cost in (-1, -7):
        steps = [("s", "go", 1, "t", cost), ("t", "go", 1, None, 0)]
        write({"world.py": f"import mcexp\ndef world():\n    return mcexp.finite_task({steps}, start='s')"})
        assert run("env=mine", "algorithm=off_policy_control").config["algorithm"]["initial_value"] == cost * 10_000
    assert rows("mcexp") == [(2, -7)]


@pytest.mark.parametrize("dated", [True, False])
def test_importing_an_old_version_does_not_make_it_the_newest(dated, capsys):
    on_world(1, "tracking.experiment=theirs")
    command(capsys, "export", "theirs", "--out", "paper")
    if not dated:  # as the first release wrote it
        manifest = json.loads(Path("paper/supplement.json").read_text())
        del manifest["runs"][0]["tags"]["mcexp.times"]
        Path("paper/supplement.json").write_text(json.dumps(manifest))
    on_world(7)
    assert command(capsys, "import", "paper", "--experiment", "mcexp")[0] == 0
    assert rows("mcexp") == [(2, 7)]


def test_a_reviewer_sees_the_version_that_the_author_went_back_to(capsys):
    for reward in (1, 7, 1):
        on_world(reward)
    command(capsys, "export", "mcexp", "--all-versions", "--out", "paper")
    command(capsys, "import", "paper", "--experiment", "review")
    assert rows("review") == rows("mcexp") == [(2, 1)]


def test_an_export_hides_places_keeps_other_text_and_names_what_it_lacks(capsys, tmp_path_factory):
    home = tmp_path_factory.mktemp("a_surname")
    write({home / "pay.txt": "3", "token.txt": "1"})
    write_world(
        f"np.loadtxt('{home}/pay.txt') + np.loadtxt('token.txt') + 0 * len(str([maze, more]))", settings="maze, more"
    )
    more = {"level 1.a": f"{home}/gone.txt", 2: [f"file://{home}/pay.txt"]}
    write({"conf/env/mine.yaml": f"_target_: world.world\nmaze: ['~~./.#./..G', '../../.G']\nmore: {more}"})
    run("env=mine")
    assert "does not hold: pay.txt, token.txt" in command(capsys, "export", "mcexp", "--out", "paper")[1]
    (config,) = Path("paper").rglob("config.yaml")
    assert "surname" not in config.read_text() + str(config.relative_to("paper"))
    assert "~~./.#./..G" in config.read_text()
    assert "../../.G" in config.read_text()


def test_a_decorated_function_takes_its_settings():
    wrapping = "import functools\ndef timed(f):\n    return functools.wraps(f)(lambda **given: f(**given))\n@timed"
    write_world("pay", wrapping, "pay: float = 1")
    assert run("env=mine", "env.pay=5").q.max() == 5


def test_labels_that_cannot_be_stored_are_refused_before_training(trainings):
    write_world(1)
    write({"world.py": Path("world.py").read_text().replace("'s'", "frozenset()")})
    with pytest.raises(McexpError, match="cannot be stored as a state"):
        run("env=mine")
    assert not trainings


def test_a_set_of_names_has_one_order_in_every_process():
    task = mcexp.finite_task(lambda state, action: [(1, None, 0)], start=0, actions=set("dbcaefg"))
    assert list(task.actions) == list("abcdefg")


@pytest.mark.parametrize(
    ("actions", "is_refused"),
    [
        ("list({'left', 'right'})", True),
        ("[*set('ab') | set('c')]", True),
        ("list({(name, 1) for name in 'ab'})", True),
        ("{'left', 'right'}", False),
        ("sorted({'left', 'right'})", False),
        ("list({3, 1, 2})", False),
        ("[name for name in 'abc' if name in {'a', 'b'}]", False),
    ],
)
def test_a_task_that_follows_the_order_of_a_set(actions, is_refused):
    task = f"mcexp.finite_task(lambda state, action: [(1, None, 1)], start='s', actions={actions})"
    write(
        {"world.py": f"import mcexp\ndef world():\n    return {task}\n", "conf/env/mine.yaml": "_target_: world.world"}
    )
    if is_refused:
        with pytest.raises(McexpError, match="env=world depends on the order of a set"):
            run("env=mine")
    else:
        assert run("env=mine").reference.optimal_return == 1


def test_a_run_from_elsewhere_is_trained_again_if_its_exact_answers_were_wrong(store, trainings):
    first = run().run_id
    store.set_tags([first], {"mcexp.files": ""})
    client = MlflowClient(f"sqlite:///{Path.cwd()}/mlflow.db")
    client.delete_tag(first, "mcexp.solved")
    assert run().run_id == first
    client.delete_tag(first, "mcexp.solved")
    index = artifacts(first) / "record.json"
    record = json.loads(index.read_text())
    record["reference"]["start_value"] = 0.001
    index.write_text(json.dumps(record))
    store.set_tags([first], {"mcexp.files": ""})
    again = run()
    assert len(trainings) == 2
    assert mcexp.compare("mcexp")["run_ids"].tolist() == [again.run_id] == [run().run_id]


def test_a_run_that_has_lost_its_tags_is_not_left_out_in_silence():
    kept, lost = run().run_id, run("algorithm=sarsa").run_id
    MlflowClient("sqlite:///mlflow.db").delete_tag(lost, "mcexp.identity")
    with pytest.warns(UserWarning, match=f"lost their tag .*{lost[:8]}"):
        assert mcexp.compare("mcexp")["run_ids"].tolist() == [kept]
    run("algorithm=sarsa")
    assert len(mcexp.compare("mcexp")) == 2
