from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG
from pydantic import BaseModel


class Job(BaseModel):
    name: str

    def build(self):
        return BashOperator(task_id=self.name, bash_command="x")


JOBS = [Job(name="a"), Job(name="b")]
with DAG("model_method_builds_tasks"):
    EmptyOperator(task_id="start")
    tasks = [j.build() for j in JOBS]
