"""Asking for a repository's state runs nothing that the repository names."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from mcexp.record.git import git_state

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


def git(*words, check=True):
    author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *author, *words], check=check, capture_output=True, text=True).stdout.strip()


def repository(name, driver="theirs"):
    git("init", name)
    Path(name, "study.yaml").write_text("seed: 1")
    Path(name, ".gitattributes").write_text(f"*.yaml filter={driver}")
    commit(name)
    os.utime(Path(name, "study.yaml"), (1, 1))  # as in a copy, so git must read the file again


def commit(name):
    git("-C", name, "add", ".")
    git("-C", name, "commit", "-m", "Start")


def state_without(marker):
    """Our answer. Plain `git status` then shows that there was something to avoid."""
    state = git_state(Path("study"))
    assert not marker.exists()
    git("-C", "study", "status", check=False)
    assert marker.exists()
    return state


@pytest.mark.parametrize("where", ["study", "study/part"])
@pytest.mark.parametrize("key", ["core.fsmonitor", "filter.theirs.clean", "filter.theirs.process"])
def test_no_configured_program_runs_and_edits_are_still_seen(where, key, tmp_path):
    repository("study")
    repository("study/part")
    commit("study")
    os.utime(Path(where, "study.yaml"), (2, 2))
    git("-C", where, "config", "include.path", "more")
    git("config", "--file", f"{where}/.git/more", key, f"touch {tmp_path}/ran; false")
    git("-C", where, "config", "filter.theirs.required", str("filter" in key))
    assert state_without(tmp_path / "ran") == {"commit": git("-C", "study", "rev-parse", "HEAD"), "dirty": False}
    Path(where, "study.yaml").write_text("seed: 2")
    assert git_state(Path("study"))["dirty"]


def test_a_filter_that_cannot_be_turned_off_leaves_the_state_unknown(tmp_path):
    repository("study", driver="a=b")
    git("-C", "study", "config", "filter.a=b.clean", f"touch {tmp_path}/ran")
    assert state_without(tmp_path / "ran") is None


def test_no_hook_runs(tmp_path):
    repository("study")
    hook = Path("study/.git/hooks/post-index-change")
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran")
    hook.chmod(0o755)
    assert not state_without(tmp_path / "ran")["dirty"]


def test_a_partial_clone_fetches_nothing(tmp_path, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    repository("study")
    tree = git("-C", "study", "rev-parse", "HEAD^{tree}")
    Path("study/.git/objects", tree[:2], tree[2:]).unlink()
    for key, value in {"url": ".", "promisor": "true", "uploadpack": f"touch {tmp_path}/ran; false"}.items():
        git("-C", "study", "config", f"remote.origin.{key}", value)
    assert state_without(tmp_path / "ran") is None
