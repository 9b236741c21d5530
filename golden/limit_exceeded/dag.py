from airflow.sdk import DAG


def name(depth):
    return name(depth + 1)


dag = DAG(name(0))
