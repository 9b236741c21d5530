"""Facts about Airflow that several packages share."""
