dependencies: [apache-airflow-providers-openlineage]
