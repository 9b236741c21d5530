"""Airflow's modules, as a DAG file imports them."""
