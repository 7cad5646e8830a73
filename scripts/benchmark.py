"""Time mcexp beside its peers. Every target is a ratio measured within this one run.

python scripts/benchmark.py [SECTION ...] [--jax PYTHON]
"""

import argparse
import multiprocessing
import os
import platform
import sys
from importlib import import_module
from pathlib import Path

from benchmarks.measure import Row

FOLDER = Path(__file__).parent / "benchmarks"
SECTIONS = sorted(file.stem for file in FOLDER.glob("*.py") if "\ndef rows(" in file.read_text(encoding="utf-8"))


def verdict(row: Row) -> str:
    if row.at_least is not None:
        return f"at least {row.at_least:g}: {'met' if row.measured >= row.at_least else 'MISSED'}"
    if row.at_most is not None:
        return f"at most {row.at_most:g}: {'met' if row.measured <= row.at_most else 'MISSED'}"
    return ""


def print_section(section: str) -> None:
    print(f"\n### {section}\n\n| What | Measured | Target | Detail |\n|---|---|---|---|", flush=True)
    for row in import_module(f"benchmarks.{section}").rows():
        number = f"{row.measured:,.0f}" if row.measured >= 100 else f"{row.measured:.3g}"
        print(f"| {row.what} | {number} {row.unit} | {verdict(row)} | {row.detail} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument(
        "--jax", metavar="PYTHON", help="another interpreter, with JAX and Gymnasium, for the JAX peers"
    )
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()}; choose from {', '.join(SECTIONS)}")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ["BENCHMARK_JAX"] = options.jax or ""
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}", flush=True)
    for section in options.sections or SECTIONS:
        # A process of its own, since a command's peak memory is counted from its parent's.
        worker = multiprocessing.get_context("spawn").Process(target=print_section, args=[section])
        worker.start()
        worker.join()
        if worker.exitcode:
            sys.exit(f"the section {section} failed")


if __name__ == "__main__":
    main()
