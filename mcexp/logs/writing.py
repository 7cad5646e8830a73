"""Write sampled episodes with a row per step, in the columns that `mcexp estimate` reads."""

import csv
import io
import json
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from numpy.typing import NDArray

from mcexp.engine.method import Method
from mcexp.errors import McexpError
from mcexp.files.formats import MAX_ROWS
from mcexp.files.labels import label_text, label_value
from mcexp.mdp.task import Task
from mcexp.text import csv_text

FORMAT_VERSION = "1"
Chunks = Iterator[pa.Table]


def write_episodes(
    file: BinaryIO, suffix: str, task: Task, method: Method, batches: Iterable[NDArray[Any]]
) -> tuple[int, int]:
    """Returns the number of steps, and of episodes that were cut short."""
    hidden = [f"hidden state {state}" for state in range(len(task.states), task.n_states)]
    states, actions = (
        _labels(labels, suffix in (".csv", ".tsv")) for labels in ([*task.states, *hidden], task.actions)
    )
    n_steps = n_cut = 0

    def tables() -> Chunks:
        nonlocal n_steps, n_cut
        for steps in batches:
            terminated = steps["next_state"] == task.n_states
            truncated = steps["is_last"] & ~terminated
            n_steps, n_cut = n_steps + len(steps), n_cut + int(truncated.sum())
            if n_steps > MAX_ROWS:
                raise McexpError(f"these episodes exceed the limit of {MAX_ROWS:,} steps; write fewer")
            policies = {"behaviour_prob": method.behaviour, "target_prob": method.policy if method.off_policy else None}
            yield pa.table(
                {
                    "episode": steps["episode"],
                    "step": steps["step"],
                    "state": states.take(steps["state"]),
                    "action": actions.take(steps["action"]),
                    "reward": steps["reward"],
                    "next_state": states.take(pa.array(steps["next_state"], mask=terminated)),
                    "terminated": terminated,
                    "truncated": truncated,
                }
                | {
                    name: policy[steps["state"], steps["action"]]
                    for name, policy in policies.items()
                    if policy is not None
                }
            )

    WRITERS[suffix](file, tables())
    return n_steps, n_cut


def _labels(labels: Sequence[Hashable], for_spreadsheets: bool) -> pa.Array:
    values = [label_value(label) for label in labels]
    if all(type(value) is int for value in values):
        return pa.array(values, pa.int64())
    texts = list(map(label_text, values))
    if for_spreadsheets:
        texts = [row[0] for row in csv.reader(io.StringIO(csv_text(pd.DataFrame({"label": texts}))))][1:]
    return pa.array(texts, pa.string())


def _delimited(separator: str) -> Callable[[BinaryIO, Chunks], None]:
    def write(file: BinaryIO, tables: Chunks) -> None:
        for number, table in enumerate(tables):
            if number == 0:
                file.write(f"{separator.join(table.column_names)}\n".encode())
            text = pa.BufferOutputStream()
            pyarrow.csv.write_csv(table, text, pyarrow.csv.WriteOptions(include_header=False, delimiter=separator))
            file.write(text.getvalue())

    return write


def _json_lines(file: BinaryIO, tables: Chunks) -> None:
    for table in tables:
        file.write("".join(f"{json.dumps(row)}\n" for row in table.to_pylist()).encode())


def _parquet(file: BinaryIO, tables: Chunks) -> None:
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(file, first.schema.with_metadata({"mcexp.episodes": FORMAT_VERSION})) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


WRITERS = {".csv": _delimited(","), ".tsv": _delimited("\t"), ".jsonl": _json_lines, ".parquet": _parquet}
