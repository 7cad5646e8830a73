from pathlib import Path

import numpy as np
import pytest

import mcexp
from mcexp.cli import main
from mcexp.config.jobs import settings_from
from mcexp.config.making import build_task

OPTIONS = sorted(file.stem for file in (Path(__file__).parents[2] / "conf" / "env").glob("*.yaml"))


def printed(capsys, *words):
    assert main(["solve", *words]) == 0
    return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]


def test_each_optimum_is_labelled(capsys):
    lines = printed(capsys)
    assert "0.5420259 optimal value at the start, uncapped" in lines
    assert "0.7441903 best chance of reaching the goal within the cap (gamma 1)" in lines
    assert f"{14 / 17:.7f} best chance of reaching the goal, uncapped (gamma 1)" in lines
    assert "← ↑ ↑ ↑" in lines
    assert "7.9300000 best undiscounted return within the cap (gamma 1)" in printed(capsys, "env=taxi")


def test_a_track_is_drawn_with_its_route(capsys):
    Path("straight.txt").write_text("S.........F")
    assert "0 1 . 2 . . 3 . . . G" in printed(capsys, "env=racetrack", "env.path=straight.txt", "env.noise=0")


def test_a_policys_values(capsys):
    assert "0.0 -14.0 -20.0 -22.0" in printed(capsys, "env=gridworld", "policy=uniform")
    lines = printed(capsys, "env=blackjack", "env.start=[13,2,true]", "policy=stick_20")
    assert "-0.2772042 value of policy=stick_20 at the start, uncapped" in lines


def test_without_values_the_capped_figures_are_printed_with_the_reason(capsys):
    lines = printed(capsys, "env=river_swim")
    assert "3.3972640 optimal return within the cap (optimal_return)" in lines
    assert lines[-1].startswith("There are no uncapped values: state 0 has no finite value")
    lines = printed(capsys, "env=cliff", "policy=always", "policy.action=up")
    assert "-200.0000000 return of policy=always within the cap" in lines
    assert "never ends from state (0, 0)" in lines[-1]
    assert not any("gamma 1" in line for line in printed(capsys, "env=river_swim", "env.gamma=0.95"))


def test_the_optimum_after_each_change(capsys):
    lines = printed(capsys, "env=blocking_maze")
    assert f"{0.95**9:.7f} optimal return within the cap (optimal_return)" in lines
    assert f"{0.95**15:.7f} optimal return within the cap, after the change at 1,000" in lines


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["env=pi"], "needs a transition table"),
        (["env=river_swim", "policy=optimal"], "state 0 has no finite value"),
        (["env=cliff", "policy=stick_20"], "is for blackjack"),
    ],
)
def test_what_has_no_answer_is_refused_in_one_line(words, message, capsys):
    assert main(["solve", *words]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize("name", [name for name in OPTIONS if name not in ("file", "gymnasium", "pi")])
def test_every_environment_keeps_the_contract(name, capsys):
    task = build_task(settings_from([f"env={name}"]))
    model = task.model
    assert len(set(task.states)) == len(task.states)
    assert model.expectation(np.ones_like(model.reward)) == pytest.approx(1.0 * model.legal)
    assert not np.append(model.terminal, False)[model.successor].any()
    assert model.start[~model.terminal].sum() == pytest.approx(1)
    if task.layout:
        assert len(task.layout.symbols) == task.n_actions
        assert all(np.max(panel.states) < len(task.states) for panel in task.layout.panels)
    assert printed(capsys, f"env={name}")[0].startswith(f"{name}: {len(task.states):,} state")


@pytest.mark.parametrize("command", ["solve", "estimate", "episodes", "show", "report", "export", "runs"])
def test_a_wrong_option_is_refused_in_one_line(command, capsys):
    assert main([command, "--nonsense"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.endswith(f"see mcexp {command} --help")


def test_a_policy_may_be_json(capsys, tmp_path):
    (tmp_path / "right.json").write_text("[2, 2, 2]")
    lake = ["env.map=[SFG]", "env.slippery=false", "env.gamma=0.5"]
    assert main(["solve", *lake, "policy=file", f"policy.path={tmp_path / 'right.json'}"]) == 0
    assert "0.5000000  return of policy=file" in capsys.readouterr().out


def test_python_evaluates_a_policy_as_the_command_does():
    exact = mcexp.solve("env=blackjack", "env.start=[13,2,true]", "policy=stick_20")
    assert [exact.start_value, exact.policy_return] == pytest.approx([-0.2772] * 2, abs=1e-4)
    assert exact.policy[exact.states.index((19, 2, False))].tolist() == [0, 1]
    assert exact.optimal_return == mcexp.solve("env=blackjack", "env.start=[13,2,true]").optimal_return


def test_a_policy_is_solved_under_the_tasks_own_cap():
    exact = mcexp.solve("env=cliff", "policy=uniform")
    assert (exact.task.max_steps, round(exact.start_value)) == (200, -65_375)
    assert exact.policy_return == pytest.approx(exact.random_return)
