from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import dag, task


@dag
def xcom_handoff():
    @task
    def bounds(day: str) -> dict[str, int]:
        return {"low": 1, "high": len(day)}

    @task
    def report(low, rows):
        print(low, rows)

    found = bounds("{{ ds }}")
    count = BashOperator(task_id="count", bash_command="echo 42")
    report(found["low"], rows=[{"counted": count.output}])


xcom_handoff()
