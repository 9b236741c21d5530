from airflow.sdk import DAG, task

with DAG("xcomarg_unpack", schedule=None):

    @task
    def pair():
        return 1, 2

    low, high = pair()
