"""The generic executor. It runs in the tasks' environment, where Airflow's own task runner does the work."""
