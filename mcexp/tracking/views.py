"""The page that `mcexp ui` links to. All of its state is in its address, so it survives a reload."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote, urlencode

from mcexp.files.digests import digest_json
from mcexp.files.saving import write_files
from mcexp.stats.declared import LOWER, declared
from mcexp.text import counted
from mcexp.tracking.description import NOTE
from mcexp.tracking.mlflow_store import KIND, NOT_GENAI, Store
from mcexp.tracking.reading import matching
from mcexp.tracking.run import CHART, MEMBER_OF, StoredRun
from mcexp.tracking.series import add_chart

LINK = "Curves and table, with 95% intervals"
OUR_LINE = "mcexp.comparison_line"  # what mcexp last put in the experiment's description
TRAINING_PAGES = {"workflowType": "machine_learning"}
MOST_RUNS = 1000  # for more, the page would hold up the link
DRAWN_AT_FIRST = 10  # by the UI


class Comparison:
    """Of an experiment or a sweep; by default of the latest run's experiment."""

    def __init__(self, store: Store, selector: str | None) -> None:
        runs = matching(store, selector) if selector else store.runs(latest=1)
        self._store, self._published, self._runs = store, "", runs
        self._experiment = runs[-1].experiment if runs else ""
        self._sweep = selector if runs and selector and MEMBER_OF + selector in runs[-1].tags else None
        self._number = store.experiment_id(self._experiment) if runs else None

    @property
    def path(self) -> str:
        if not self._number:
            return "/#/experiments"
        conditions = [f"tags.`{MEMBER_OF}{self._sweep}` = 'true'"] if self._sweep else []
        conditions.append("attributes.status != 'KILLED'")  # a later run has resumed it, or will
        query = TRAINING_PAGES | {"compareRunsMode": "CHART", "searchFilter": " AND ".join(conditions)}
        return f"/#/experiments/{self._number}/runs?{urlencode(query | _best_first(self._runs), quote_via=quote)}"

    def publish(self, overview: Callable[[str], tuple[bytes, str]]) -> None:
        """The UI's charts draw no bands, so the experiment's description links to a page that does.

        `overview` gives that page and a line of Markdown. The page is kept with the newest run, since only runs have
        files, and is made anew when the runs change.
        """
        if not self._number:
            return
        store, selector = self._store, self._sweep or self._experiment
        self._runs = matching(store, selector)
        runs = [run for run in self._runs if run.has_result]
        state = digest_json([[run.run_id, run.name, run.given_note, run.wanted] for run in runs])
        if state == self._published:
            return
        tags, line = store.experiment_tags(self._number), ""
        if tags.get(KIND, "_inferred").endswith("_inferred"):
            store.tag_experiment(self._number, KIND, NOT_GENAI)
        for run in (run for run in runs[-MOST_RUNS:] if CHART not in run.tags):
            add_chart(run)
        if 0 < len(runs) <= MOST_RUNS:
            (page, key), file = overview(selector), f"comparison/{self._sweep or 'experiment'}.html"
            with tempfile.TemporaryDirectory(prefix="mcexp-") as folder:
                write_files(Path(folder), {file: page})
                store.upload(runs[-1].run_id, Path(folder))
            address = f"#/experiments/{self._number}/runs/{runs[-1].run_id}/artifacts/{file}"
            of = counted(len(runs), "finished run") + (f" of `{self._sweep}`" if self._sweep else "")
            line = f"[{LINK}]({address}?{urlencode(TRAINING_PAGES)}), for {of}. {key}"
            line += " The eye icon draws more than ten runs." * (len(runs) > DRAWN_AT_FIRST)
        tags = store.experiment_tags(self._number)  # anew, as drawing took a while
        theirs = tags.get(NOTE, "").replace(tags.get(OUR_LINE, ""), "").strip("\n")
        store.tag_experiment(self._number, NOTE, f"{line}\n\n{theirs}".strip("\n"))
        store.tag_experiment(self._number, OUR_LINE, line)
        self._published = state


def _best_first(runs: Sequence[StoredRun]) -> dict[str, str]:
    """Where only some of one task's runs are drawn, those are the best; but while jobs train, the newest."""
    finished = [run for run in runs if run.has_result]
    charts = {run.tags.get(CHART) for run in finished}
    if (
        len(finished) <= DRAWN_AT_FIRST
        or len(charts) > 1
        or None in charts
        or any(run.status == "RUNNING" for run in runs)
    ):
        return {}
    rising = declared({}, finished[0].headline.metric).direction == LOWER
    return {"orderByKey": f"metrics.`{charts.pop()}`", "orderByAsc": str(rising).lower()}
