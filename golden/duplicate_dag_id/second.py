from airflow.sdk import DAG

dag = DAG("orders", schedule="@hourly")
