"""The state of one load, and what the shim is told about Airflow."""
