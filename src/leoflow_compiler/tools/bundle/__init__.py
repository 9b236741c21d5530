"""Writes a folder that Airflow takes as its DAGs folder."""
