from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import mcexp
from mcexp import McexpError
from mcexp.envs.mazes import blocking_maze, dyna_maze, four_rooms, maze
from mcexp.mdp.solution import Solution, solve
from mcexp.policies.fixed import uniform


def timed(task):
    """The same moves, at a cost of 1 each."""
    return replace(task, dynamics=replace(task.model, reward=-np.ones_like(task.model.reward)), gamma=1.0)


def fewest_steps(task):
    return -solve(timed(task)).start_value


def random_steps(task):
    return -Solution(timed(task), uniform(task)).start_value


def from_text(text):
    Path("maze.txt").write_bytes(text.encode())
    return maze(path=Path("maze.txt"))


def test_the_dyna_maze():
    task = dyna_maze()
    assert (len(task.states), fewest_steps(task)) == (47, 14)
    assert solve(task).start_value == pytest.approx(0.513342, abs=5e-7)
    assert random_steps(task) == pytest.approx(868.725, abs=5e-4)


def test_the_blocking_maze_gets_longer_and_shuts_nobody_in():
    before = blocking_maze(change_at=70)
    after = replace(before, dynamics=before.changes[70])
    assert (fewest_steps(before), fewest_steps(after)) == (10, 16)
    assert solve(timed(after)).v[after.states.index((3, 8))] == -3
    assert after.states.index((3, 8)) not in after.model.successor[after.model.successor != after.model.origin]


@pytest.mark.parametrize(
    ("goal", "slippery_value", "slippery_steps", "value", "steps", "wandering"),
    [
        ((7, 9), 0.093109, 25.8019, 0.254187, 14, 697.658),
        ((9, 9), 0.062541, 30.0263, 0.205891, 16, 805.740),
        ((11, 11), 0.032636, 36.6312, 0.135085, 20, 1148.343),
    ],
)
def test_four_rooms(goal, slippery_value, slippery_steps, value, steps, wandering):
    slippery, sure = four_rooms(goal), four_rooms(goal, slippery=False)
    assert (len(sure.states), fewest_steps(sure)) == (104, steps)
    assert [solve(slippery).start_value, solve(sure).start_value] == pytest.approx([slippery_value, value], abs=5e-7)
    assert fewest_steps(slippery) == pytest.approx(slippery_steps, abs=5e-5)
    assert [random_steps(sure), random_steps(slippery)] == pytest.approx([wandering] * 2, abs=5e-4)


@pytest.mark.parametrize("goal", [(0, 0), (1, 1), (13, 2)])
def test_the_rooms_goal_must_be_open(goal):
    with pytest.raises(McexpError, match="give an open cell"):
        four_rooms(goal)


def test_slips_and_costs():
    assert solve(maze(["S..G"], step_reward=-1, gamma=1.0)).start_value == -1 - 1 + 1
    assert fewest_steps(maze("SG", slip=0.2)) == pytest.approx(1 / 0.8)
    assert fewest_steps(maze("S.GS")) == (2 + 1) / 2


def test_a_map_on_the_command_line():
    for word in 'env.map=["S#G","   "]', "env.map='s#g/...'":
        assert mcexp.solve("env=maze", word).start_value == pytest.approx(0.95**3)
    assert mcexp.solve("env=maze").task.layout == maze().layout


@pytest.mark.parametrize(
    "text",
    [
        "S.#G\n....\n.##.",
        "\ufeffMy maze\r\n3,4\r\n\r\n  s.#g \r\n  ....\r\n\r\n  .##.\r\n",
        "S . # G\n. . . .\n. # # .\n",
        "S #G\n.  .\n.##.\n",
        "S #G\n    \n ## \n",
        'S,,"#",G\n,,,\n,#,#,\n',
        "S\t.\t#\tG\t\n.\t.\t.\t.\t\n.\t#\t#\t.\t\n\t\t\t\t\n",
    ],
)
def test_a_maze_is_read_however_it_is_drawn(text):
    assert from_text(text).layout.panels[0].marks == ["S.#G", "....", ".##."]


def test_spaces_outside_the_outer_wall_are_a_margin():
    assert from_text("  #####\n  #S G# \n  \n  #####\n").layout.panels[0].marks == ["#####", "#S.G#", "#####"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S.x.G", "line 1: 'X' is no cell"),
        ("S..G\n##", "line 2: 2 cells"),
        ("S #G\n#\n", "line 2: 1 cells.*with dots"),
        ("2,4\nS..G", "unlike its size line"),
        ("...G", "no start"),
        ("S...", "no goal"),
        ("S#G", r"no goal can be reached from the start \(0, 0\)"),
        ("S" + "." * 40_000 + "G", "over the limit"),
        ("", "holds no maze"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused(text, message):
    with pytest.raises(McexpError, match=message):
        from_text(text)


@pytest.mark.parametrize(("rows", "message"), [([], "holds no maze"), (["SG", "."], "env.map, row 2: 1 cells")])
def test_a_bad_map_is_refused(rows, message):
    with pytest.raises(McexpError, match=message):
        maze(rows)
