"""Whatever state Numba's disk cache is in, a kernel runs, and runs its own code."""

import os
import resource
import runpy
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from mcexp.jit import kernel
from tests.support import run


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    write(2)


def write(factor):
    Path("scaling.py").write_text(f"def scale(x):\n    return {factor} * x\n")


def fresh_kernel():
    """The kernel as a new process would have it."""
    return kernel(runpy.run_path(str(Path("scaling.py").absolute()), run_name="__main__")["scale"])


def answer_and_hit(x=3):
    scale = fresh_kernel()
    return scale(x), bool(scale.stats.cache_hits)


def cached(suffix):
    return list(Path("cache").rglob(f"*{suffix}"))


def flipped(content):
    start = content.find(b"ELF") + 100  # within the machine code, where nothing else would notice
    return content[:start] + bytes(byte ^ 255 for byte in content[start : start + 40]) + content[start + 40 :]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content[:30], lambda _: b"\xff" * 99])
@pytest.mark.parametrize("suffix", [".nbi", ".nbc", ".seal"])
def test_a_damaged_entry_is_made_again(suffix, damage):
    assert answer_and_hit() == (6, False)
    (file,) = cached(suffix)
    file.write_bytes(damage(file.read_bytes()))
    assert [answer_and_hit(), answer_and_hit()] == [(6, False), (6, True)]


def test_damaged_machine_code_is_never_run():
    answer_and_hit()
    (file,) = cached(".nbc")
    file.write_bytes(flipped(file.read_bytes()))
    assert [answer_and_hit(), answer_and_hit()] == [(6, False), (6, True)]


def test_a_write_that_fails_halfway_leaves_no_stale_code():
    answer_and_hit()
    write(10)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (cached(".nbc")[0].stat().st_size // 2, limits[1]))  # the index fits
    try:
        assert answer_and_hit() == (30, False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [answer_and_hit(), answer_and_hit()] == [(30, False), (30, True)]


def test_an_edit_between_import_and_first_call_is_not_cached_as_the_new_code():
    old = fresh_kernel()
    write(10)
    assert old(3) == 6
    assert answer_and_hit() == (30, False)


def test_no_two_processors_or_signatures_share_a_file():
    answer_and_hit(3), answer_and_hit(3.0)
    ours = {file: file.read_bytes() for file in cached(".nb?")}
    script = "import scaling, mcexp.jit; assert mcexp.jit.kernel(scaling.scale)(3) == 6"
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"NUMBA_CPU_NAME": "generic"}, check=True)
    assert len(cached(".nbi")) == len(cached(".1.nbc")) == 3
    assert all(file.read_bytes() == content for file, content in ours.items())


def test_a_run_without_the_compiler_has_the_same_bits(monkeypatch):
    line = "tracking=none trials=2 episodes=50 checkpoints=2"
    script = f"import mcexp; print(mcexp.run(*{line.split()}).q.tobytes().hex())"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    plain = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    monkeypatch.undo()  # the usual cache is warm
    assert (plain.stderr, plain.stdout.strip()) == ("", run(line).q.tobytes().hex())
