"""For a process that has real Airflow: load a DAG file there, and compare the result with an artifact."""
