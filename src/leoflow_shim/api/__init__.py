"""The authoring API of Airflow 3.3: the same calls build the same graph, and nothing is executed."""
