uri: null # null is MLFLOW_TRACKING_URI, or else sqlite:///mlflow.db in the working folder
experiment: mcexp # unless you have given MLflow an experiment of your own
tags: {} # for every run, as in tracking.tags.paper=draft
