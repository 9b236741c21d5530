from airflow.sdk import DAG, task
from more_itertools import first

with DAG("xcom_through_a_library"):

    @task
    def a():
        return 1

    @task
    def b(x):
        return 1

    b(first([a()]))
