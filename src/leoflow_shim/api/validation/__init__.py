"""What Airflow refuses when it loads, serializes or stores a DAG. Only known values are judged."""
