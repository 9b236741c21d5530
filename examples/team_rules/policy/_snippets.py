"""The DAG that the rules' snippets share."""


def one_task(arguments="", dag_arguments=""):
    return f"""
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG

        with DAG("orders"{dag_arguments and ", "}{dag_arguments}):
            EmptyOperator(task_id="load"{arguments and ", "}{arguments})
    """
