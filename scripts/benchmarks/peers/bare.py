"""A Hydra app that learns nothing, and logs nothing, one number, or as many series as an mcexp run."""

import hydra
from omegaconf import DictConfig

METRICS = (
    "train_return",
    "greedy_return",
    "regret",
    "value_rmse",
    "start_value",
    "start_squared_error",
    "episode_length",
    "truncated_share",
    "coverage",
    "epsilon",
)


@hydra.main(config_path="conf", config_name="config", version_base="1.3")
def main(config: DictConfig) -> None:
    if config.logs == "nothing":
        return
    import mlflow
    from mlflow.entities import Metric

    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    with mlflow.start_run() as run:
        if config.logs == "number":
            mlflow.log_metric("number", 1.0)
            return
        mlflow.log_params(dict(config))
        names = [f"{metric}/{part}" for metric in METRICS for part in ("mean", "ci_low", "ci_high")]
        points = [Metric(name, step / 7, 0, step) for name in names for step in range(config.checkpoints)]
        mlflow.MlflowClient().log_batch(run.info.run_id, metrics=points)


if __name__ == "__main__":
    main()
