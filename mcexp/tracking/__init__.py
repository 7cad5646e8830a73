"""Runs in MLflow. No other package imports mlflow."""
