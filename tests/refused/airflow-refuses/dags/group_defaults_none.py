from airflow.sdk import DAG, BaseOperator, TaskGroup

with DAG("group_defaults_none"), TaskGroup("group", default_args=None):
    BaseOperator(task_id="a")
