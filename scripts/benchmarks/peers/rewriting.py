"""Write the runs that a JSON file lists, with MLflow's client and nothing else: python -m ... FILE"""

import json
import sys
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Metric, Param

if __name__ == "__main__":
    client = MlflowClient("sqlite:///mlflow.db")
    experiment = client.create_experiment("sweep")
    for run in json.loads(Path(sys.argv[1]).read_bytes()):
        run_id = client.create_run(experiment, tags=run["tags"]).info.run_id
        points = [Metric(*point) for point in run["points"]]
        client.log_batch(run_id, metrics=points, params=[Param(*item) for item in run["params"].items()])
        client.log_artifacts(run_id, run["files"])
        client.set_terminated(run_id)
