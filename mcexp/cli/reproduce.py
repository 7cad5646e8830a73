"""Train a stored run, or every run of an exported folder, again. Exits 0 only if all are bit-identical."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from mcexp.cli.common import parser_for, say
from mcexp.errors import McexpError
from mcexp.files.saving import inside
from mcexp.record.manifest import MANIFEST, as_exported, read_manifest
from mcexp.tracking.reading import select
from mcexp.tracking.store import open_store


def main(argv: list[str]) -> int:
    parser = parser_for("reproduce", __doc__)
    parser.add_argument("what", metavar="RUN|DIR", help="a run's id, a sweep, an experiment, or an exported folder")
    parser.add_argument("--trust", action="store_true", help="run the code that came with it")
    args = parser.parse_args(argv)

    folder = Path(args.what.removesuffix(MANIFEST)).expanduser()
    looks_like_path = folder.exists() or len(folder.parts) > 1
    if (folder / MANIFEST).exists() or (looks_like_path and not open_store(args.uri).experiment_id(args.what)):
        manifest = read_manifest(folder)
        altered = manifest.altered(folder)
        for name in altered:
            say(f"{name} is not as exported: its digest differs")
        with as_exported(folder) as exact:
            records = [inside(exact, entry.folder) for entry in manifest.runs]
            identical = _reproduce(records, args.trust, f"the sources under {folder / 'runs'}")
        if altered:
            raise McexpError(f"{folder} was altered after its export: ask its author for a fresh copy")
    else:
        with ExitStack() as stack:
            records = [stack.enter_context(run.store.artifacts(run)) for run in select([args.what], args.uri)]
            identical = _reproduce(records, args.trust, "the sources among the run's artifacts")
    return 0 if identical else 1


def _reproduce(records: Sequence[Path], trust: bool, where: str) -> bool:
    from mcexp.reproducing import reproduce, require_own_code

    for record in [] if trust else records:  # before any time is spent
        require_own_code(record, where)
    verdicts = []
    for record in records:
        outcome = reproduce(record, trust)
        verdict = outcome.verdict
        verdicts.append(verdict)
        say(f"{'DIFFERENT' if verdict.difference else 'identical'}  {outcome.name}")
        if verdict.excused:
            say(f"  not compared, since mcexp 0.1 measured them otherwise: {', '.join(verdict.excused)}")
        if verdict.difference:
            say(f"  {verdict.difference}")
            say(f"  changed since the run: {'; '.join(outcome.changes) or 'nothing in code or versions'}")
    say(f"{sum(v.identical for v in verdicts)}/{sum(v.trials for v in verdicts)} trials identical")
    return not any(verdict.difference for verdict in verdicts)
