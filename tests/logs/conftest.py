import re
from pathlib import Path

import pytest

import mcexp


@pytest.fixture
def estimate():
    """`mcexp.estimate` on a file with this text and the suffix that suits it, indexed by state."""

    def run(text, **options):
        name = "log.jsonl" if text.startswith("{") else "log.txt" if re.search(r"->|→|A\+3", text) else "log.csv"
        Path(name).write_text(text, encoding="utf-8", newline="")
        return mcexp.estimate(name, **options).set_index("state")

    return run


@pytest.fixture
def values(estimate):
    return lambda text, **options: estimate(text, **options)["value"].to_dict()
