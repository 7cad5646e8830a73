uri: null # null is MLFLOW_TRACKING_URI, or else sqlite:///mlflow.db in the working folder
experiment: mcexp
