"""What travels in a bundle, and gives Airflow its DAGs there. It imports Airflow."""
