from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from pydantic import BaseModel


class Pipeline(BaseModel):
    name: str

    def to_dag(self):
        with DAG(self.name) as d:
            EmptyOperator(task_id="x")
        return d


orders = Pipeline(name="foreign_dagbuild_orders").to_dag()
with DAG("model_method_builds_a_second_dag"):
    EmptyOperator(task_id="start")
