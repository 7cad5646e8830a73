from pathlib import Path

import pytest

import mcexp


@pytest.fixture
def estimate():
    """`mcexp.estimate` on a file with this text, indexed by state."""

    def run(text, **options):
        Path("log.txt").write_text(text, encoding="utf-8", newline="")
        return mcexp.estimate("log.txt", **options).set_index("state")

    return run


@pytest.fixture
def values(estimate):
    return lambda text, **options: estimate(text, **options)["value"].to_dict()
