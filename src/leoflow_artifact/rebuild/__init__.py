"""Real Airflow objects from an artifact, for the runner and for bundles. It imports Airflow."""
