# FileSensor comes with Airflow, so there is nothing to declare.
