"""The state of one load, and what the shim knows about Airflow."""
