"""Compiles Airflow DAG files to dag.json."""
