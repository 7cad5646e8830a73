"""Work in forked processes. Each test has a process of its own, since the test runner's has threads and cannot fork."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

import pytest

import mcexp
from mcexp.cli import main
from mcexp.forking import usable_cores
from mcexp.tracking.reading import select
from mcexp.tracking.store import open_store

pytestmark = pytest.mark.skipif(sys.platform != "linux" or usable_cores() < 2, reason="nothing is forked here")
EAGER = "import mcexp.forking; mcexp.forking.WORTH_FORKING = 0\n"
SWEEP = ["-m", "env=random_walk", "algorithm=mc_prediction", "episodes=5", "trials=3"]


def python(source):
    done = subprocess.run([sys.executable, "-c", EAGER + dedent(source)], capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_results_come_in_order_and_what_a_copy_fails_at_is_done_here():
    printed = python("""
        import os
        from functools import partial
        from mcexp.forking import results_of

        here = os.getpid()
        numbers, pids = zip(*results_of([partial(lambda n: (n, os.getpid()), n) for n in range(50)]))
        print(numbers == tuple(range(50)), len(set(pids) - {here}) > 1)
        print(results_of([lambda: 1, lambda: os.getpid() == here or os._exit(3), lambda: 3]))
        try:
            results_of([lambda: 1, lambda: 1 / 0])
        except ZeroDivisionError:
            print("raised")
    """)
    assert printed.splitlines() == ["True True", "[1, True, 3]", "raised"]


def waited_for(condition):
    deadline = time.monotonic() + 100
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def children_of(process):
    return Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_shared_out_sweep_stops_whole_and_resumes(ending):
    words = [*SWEEP, "seed=range(60)"]
    source = f"{EAGER}import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    source += f"from mcexp.cli import main; main({words})"
    with subprocess.Popen([sys.executable, "-c", source], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as sweep:
        while len(children_of(sweep)) < 2 or not Path("mlflow.db").exists():
            assert sweep.stdout.readline()
        sweep.stdout.readline()
        copies = children_of(sweep)
        sweep.send_signal(ending)
        assert b"Traceback" not in sweep.communicate()[1]
    assert waited_for(lambda: not any(map(is_alive, copies)))
    statuses = [run.status for run in open_store().runs()]
    assert statuses.count("FINISHED") < 60
    assert ending == signal.SIGKILL or "RUNNING" not in statuses

    python(f"from mcexp.cli import main; assert main({words}) == 0")
    runs = [run for run in open_store().runs() if run.status != "KILLED"]
    assert sorted(int(run.params["seed"]) for run in runs if run.has_result) == list(range(60))
    assert len(runs) == 60
    in_order = [int(run.params["seed"]) for run in select(["mcexp"])]
    assert in_order[-20:] == list(range(40, 60))
    last = runs[-1].load()
    alone = mcexp.run(*SWEEP[1:], seed=last.config["seed"], tracking="none")
    assert alone.fingerprints.tobytes() == last.fingerprints.tobytes()


def test_a_large_sweep_gets_its_pictures_on_demand(capsys, monkeypatch):
    monkeypatch.setattr("mcexp.sweep.running.MOST_DRAWN", 1)
    main([*SWEEP, "seed=0,1"])
    assert not list(Path().rglob("*.png"))
    (command,) = [line.split()[3:] for line in capsys.readouterr().out.splitlines() if line.startswith("Add pictures")]
    assert "pictures of 2 runs" in python(f"from mcexp.cli import main; main({command})")
    assert len(list(Path().rglob("*.png"))) == 4
    main(command)
    main([*SWEEP, "seed=0,1"])
    printed = capsys.readouterr().out
    assert "pictures of 0 runs; 2 had" in printed
    assert "2 done, 0 to run" in printed


STEPPED = """
import os
from pathlib import Path

import gymnasium as gym
from gymnasium.envs.toy_text import FrozenLakeEnv


class Lake(FrozenLakeEnv):
    def reset(self, *, seed=None, options=None):
        os.close(os.open(f"{os.getpid()}.pid", os.O_CREAT | os.O_WRONLY))
        return super().reset(seed=seed, options=options)


gym.register("Lake-v0", Lake, max_episode_steps=30)
"""


def test_stepped_trials_in_processes_have_the_bits_of_those_in_one():
    Path("lakes.py").write_text(STEPPED)
    printed = python("""
        import mcexp
        from pathlib import Path

        for workers in (1, 2):
            words = "env=gymnasium env.id=lakes:Lake-v0 tracking=none trials=5 episodes=30".split()
            result = mcexp.run(*words, workers=workers)
            print(len(list(Path().glob("*.pid"))), hash(result.q.tobytes()), hash(result.curves.to_csv()))
    """)
    (alone, *bits), (shared, *same) = map(str.split, printed.splitlines())
    assert (alone, shared) == ("1", "3")
    assert same == bits


def test_a_report_has_the_same_bytes_however_it_is_rendered():
    main([*SWEEP, "env.size=3,5", "report.out=here"])
    python("from mcexp.cli import main; main(['report', 'mcexp', '--out', 'shared'])")
    figures = [file.name for file in Path("here").iterdir() if file.suffix in (".png", ".pdf")]
    assert len(figures) > 4
    assert [Path("shared", name).read_bytes() for name in figures] == [
        Path("here", name).read_bytes() for name in figures
    ]


def test_a_kernel_is_compiled_once_by_whichever_process_comes_first():
    source = """
        import os
        from numba.core import event
        from mcexp.cli import main

        class Note(event.Listener):
            def on_start(self, started):
                if (name := started.data["dispatcher"].py_func.__qualname__).startswith("_advance"):
                    os.close(os.open(f"{name}.{os.getpid()}.compiled", os.O_CREAT | os.O_WRONLY))

            def on_end(self, ended):
                pass

        event.register("numba:compile", Note())
        main(["-m", "algorithm=mc_control,sarsa,q_learning", "trials=2", "episodes=5", "tracking=none"])
    """
    python(f"import os; os.environ['NUMBA_CACHE_DIR'] = {os.fspath(Path('cache').absolute())!r}\n" + dedent(source))
    kernels, processes = zip(*(file.name.split(".")[:2] for file in Path().glob("*.compiled")), strict=True)
    assert len(kernels) == len(set(kernels)) == 3
    assert len(set(processes)) > 1


@pytest.mark.parametrize(("sent", "launchers_handler"), [("SIGTERM", "SIG_DFL"), ("SIGINT", "SIG_IGN")])
def test_an_interrupt_that_lands_in_a_finaliser_is_not_lost(sent, launchers_handler):
    printed = python(f"""
        import signal, time
        from mcexp.interrupts import terminable

        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.{launchers_handler})

        class Garbage:
            def __del__(self):
                signal.raise_signal(signal.{sent})

        try:
            with terminable():
                Garbage()
                for _ in range(1000):
                    time.sleep(0.01)
        except KeyboardInterrupt:
            print("stopped")
    """)
    assert printed == "stopped\n"
