from acme_provider.operators import ShipOperator
from airflow.sdk import DAG, task

with DAG("shipping"):

    @task
    def pack():
        return "packed"

    pack() >> ShipOperator(task_id="ship", parcel="{{ ds }}")
