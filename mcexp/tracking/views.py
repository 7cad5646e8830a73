"""The page that `mcexp ui` links to: one of MLflow's saved views, with the charts that matter on top."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, urlencode

from mcexp.tracking.mlflow_store import Store, StoreError, now
from mcexp.tracking.reading import matching
from mcexp.tracking.run import MEMBER_OF, StoredRun

SAVED_VIEW = "mlflow.sharedViewState."
SECTION = "Results"
MOST_LINES = 50  # with more runs than this, only the latest twenty are drawn at first


def charts_path(store: Store, selector: str | None) -> str:
    """The page that charts an experiment or a sweep; by default the experiment of the latest run."""
    runs = matching(store, selector) if selector else store.runs(latest=MOST_LINES + 1)
    if not runs:
        return "/#/experiments"
    experiment = runs[-1].experiment
    sweep = selector if selector and MEMBER_OF + selector in runs[-1].tags else None
    search = {"searchFilter": f"tags.`{MEMBER_OF}{sweep}` = 'true'"} if sweep else {}
    state = _state([run for run in runs if run.experiment == experiment]) | search
    name, number = sweep or "mcexp", str(store.experiment_id(experiment))
    query = {"workflowType": "machine_learning", "compareRunsMode": "CHART"}
    try:
        view = json.dumps({"name": name, "createdAt": now(), "state": json.dumps(state)})
        store.tag_experiment(number, SAVED_VIEW + name, view)
        query["viewStateShareKey"] = name
    except StoreError:  # a store that may only be read gets MLflow's own layout
        query |= search
    return f"/#/experiments/{number}/runs?{urlencode(query, quote_via=quote)}"


def _state(runs: Sequence[StoredRun]) -> dict[str, Any]:
    headlines = sorted({run.headline.metric for run in runs if run.has_result})
    section = {"uuid": SECTION, "name": SECTION, "display": True, "isReordered": True, "isGenerated": False}
    return {
        "runsHiddenMode": "SHOWALL" if len(runs) <= MOST_LINES else "FIRST_20_RUNS",
        "isAccordionReordered": True,
        "compareRunSections": [section | {"columns": 1, "cardHeight": 560}],
        "compareRunCharts": [_chart(f"{metric}/mean") for metric in headlines],
    }


def _chart(series: str) -> dict[str, Any]:
    return {
        "uuid": f"{SECTION}-{series}",
        "metricSectionId": SECTION,
        "type": "LINE",
        "metricKey": series,
        "runsCountToCompare": MOST_LINES,
        "isGenerated": False,
        "xAxisKey": "step",
        "yAxisKey": "metric",
        "scaleType": "linear",
        "xAxisScaleType": "linear",
        "lineSmoothness": 0,
        "useGlobalXaxisKey": True,
        "useGlobalLineSmoothing": True,
    }
