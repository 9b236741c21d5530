dependencies: [airflow-provider-acme==1.0]
