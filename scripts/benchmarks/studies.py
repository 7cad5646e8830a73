"""Every ready study, from its command to its figures, in an empty folder."""

import sys
import tempfile
from collections.abc import Iterator

from benchmarks.measure import Row, process
from mcexp.files.places import BUILT_IN

STUDIES = sorted(file.stem for file in BUILT_IN.glob("experiment/*.yaml"))


def rows() -> Iterator[Row]:
    """Loops that were never compiled on this machine add their compilation to a study's time."""
    for study in STUDIES:
        with tempfile.TemporaryDirectory() as folder:
            usage = process([sys.executable, "-m", "mcexp", f"experiment={study}"], folder)
        detail = f"{usage.cpu:.0f} CPU-seconds, {usage.peak_mb:.0f} MB"
        yield Row(f"mcexp experiment={study}", usage.wall, "s", at_most=60, detail=detail)
