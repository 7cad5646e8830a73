"""Git for Windows rewrites line endings by default, as it commits and as it checks out."""

import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from mcexp.record.format import read_origin
from mcexp.tracking.reading import select
from tests.record.test_supplement import MODEL
from tests.tracking.helpers import artifacts, command, job

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
UNIX, WINDOWS, MIXED = (MODEL.encode().replace(b"\n", b"\r\n", count) for count in (0, -1, 1))


def cloned(folder, author="false", reader="true"):
    """The folder after a trip through git, given each side's core.autocrlf."""

    def git(autocrlf, *words):
        settings = [f"core.autocrlf={autocrlf}", "user.name=test", "user.email=test@example.com", "commit.gpgsign=no"]
        subprocess.run(["git", *(word for setting in settings for word in ("-c", setting)), *words], check=True)

    for words in (["init"], ["add", "."], ["commit", "--message", "Supplement"]):
        git(author, "-C", folder, *words)
    git(reader, "clone", folder, "clone")
    return Path("clone")


def exported(capsys, model):
    Path("model.csv").write_bytes(model)
    job("env=file", "env.path=model.csv")
    assert command(capsys, "export", "mcexp", "--out", "paper")[0] == 0
    return Path("paper")


@pytest.mark.parametrize(
    ("model", "author", "reader", "has_attributes"),
    [(MIXED, "true", "true", True), (UNIX, "false", "true", False), (WINDOWS, "true", "false", False)],
    ids=["mixed", "to Windows", "from Windows"],
)
def test_a_clone_is_the_same_run(store, capsys, trainings, model, author, reader, has_attributes):
    paper = exported(capsys, model)
    if not has_attributes:
        (paper / "runs/.gitattributes").unlink()
    clone = cloned(paper, author, reader)
    (copy,) = clone.glob("runs/*/inputs/*")
    assert (copy.read_bytes() == model) == has_attributes

    assert command(capsys, "reproduce", clone)[0] == 0
    assert command(capsys, "import", clone, "--experiment", "theirs")[0] == 0
    (run,) = select(["theirs"])
    assert read_origin(artifacts(run.run_id)).inputs == {"env.path": model}
    trainings.clear()
    assert job("env=file", "env.path=model.csv", "tracking.experiment=theirs").run_id == run.run_id
    assert not trainings


def test_a_clone_of_the_released_supplement_imports_and_reproduces(store, capsys):
    with tarfile.open(Path(__file__).parents[1] / "released/0.1.0.tar.xz") as archive:
        archive.extractall(filter="data")
    clone = cloned("supplement")
    assert all(b"\r\n" in file.read_bytes() for file in clone.glob("runs/*/[is]*/*.*"))
    assert "9 already there" in command(capsys, "import", clone)[1]
    status, output, _ = command(capsys, "reproduce", clone, "--trust")
    assert (status, output.splitlines()[-1]) == (0, "27/27 trials identical")


def test_an_edit_is_still_refused_and_it_alone_is_named(store, capsys):
    paper = exported(capsys, UNIX)
    (paper / "runs/.gitattributes").unlink()
    clone = cloned(paper)
    (copy,) = clone.glob("runs/*/inputs/*")
    copy.write_bytes(WINDOWS + b"\r\n")
    status, output, errors = command(capsys, "reproduce", clone)
    assert (status, output.count("is not as exported")) == (1, 1)
    assert "altered after its export" in errors
    status, _, errors = command(capsys, "import", clone)
    assert status == 1
    assert "env.path.csv' in clone is not as exported" in errors
