"""Shared by the tests against published figures."""

from pathlib import Path
from textwrap import dedent

import numpy as np


def assert_agrees(samples, mean, sd, runs):
    """The mean over axis 0 is within four standard errors of a mean of `runs` other runs, each with this sd."""
    found, allowed = np.mean(samples, axis=0), 4 * np.array(sd) * np.sqrt(1 / len(samples) + 1 / runs)
    assert (abs(found - mean) <= allowed).all(), (found, mean, allowed)


def assert_shares(flags, shares, runs):
    shares = np.array(shares)
    assert_agrees(flags, shares, np.sqrt(shares * (1 - shares)), runs)


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(dedent(text), encoding="utf-8")
