dependencies: ["apache-airflow-providers-amazon>=9"]
