import ast
import re
import shutil
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import mcexp
from tests.packaging.bounds import lower_bounds
from tests.packaging.installs import ROOT, call, copy_of_sources, install


def assert_runs_the_main_job(programs):
    home = call(programs / "python", "-c", "import mcexp; print(mcexp.__file__)")
    assert Path(home.strip()).is_relative_to(programs.parent)
    printed = call(programs / "mcexp", "trials=2", "episodes=1000")
    assert mcexp.load(re.search(r"Run (\w{32})", printed)[1]).q.shape == (2, 16, 4)


@pytest.mark.xdist_group("wheel")
def test_a_wheel_runs_the_main_job_from_an_empty_folder(installed_wheel):
    assert_runs_the_main_job(installed_wheel)


@pytest.mark.xdist_group("wheel")
def test_a_wheel_starts_a_project_whose_study_runs(installed_wheel):
    call(installed_wheel / "mcexp", "init", "project")
    (study,) = Path("project/conf/experiment").glob("*.yaml")
    small = ["trials=2", "episodes=200", "checkpoints=2"]
    printed = call(installed_wheel / "mcexp", f"experiment={study.stem}", *small, cwd="project")
    assert re.search(r"0 done, \d+ to run", printed)
    assert "failed" not in printed


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_an_install_from_a_git_url_runs_the_main_job_from_an_empty_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("git")
    sources = copy_of_sources(folder / "sources")
    call("git", "init", cwd=sources)
    call("git", "add", ".", cwd=sources)
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    call("git", *settings, "commit", "--message", "Sources", cwd=sources)
    programs = install(f"git+{sources.as_uri()}", folder / "venv")
    shutil.rmtree(sources)
    assert_runs_the_main_job(programs)


def for_this_machine(lines):
    return [needed for needed in map(Requirement, lines) if not needed.marker or needed.marker.evaluate()]


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    pins = {pin.name: next(iter(pin.specifier)) for pin in for_this_machine(lines)}
    assert {pin.operator for pin in pins.values()} == {"=="}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [line for extra in project["optional-dependencies"].values() for line in extra]
    for needed in for_this_machine([*project["dependencies"], *extras]):
        if needed.name != "mcexp":
            assert pins[canonicalize_name(needed.name)].version in needed.specifier


def test_every_library_that_is_imported_has_a_lower_bound():
    nodes = [node for file in (ROOT / "mcexp").rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))]
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    libraries = {module.partition(".")[0] for module in modules} - {"mcexp", *sys.stdlib_module_names}
    providers, bounded = packages_distributions(), set(lower_bounds())
    assert not {name for name in libraries if not bounded & set(map(canonicalize_name, providers[name]))}
