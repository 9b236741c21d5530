"""A stand-in for the authoring API of Airflow, active only in the process that evaluates a DAG file."""
