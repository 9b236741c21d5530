from leoflow_compiler.check.rule import Rule, Snippet

RULE = Rule(
    id="assumed-edge",
    severity="warning",
    explanation="""
        A task's result is passed to an operator that the catalog lacks. Airflow draws an edge only if that
        argument is templated, which can't be known here, so the edge is assumed. `leoflow verify` shows
        whether Airflow agrees.
    """,
    valid=[
        Snippet(
            """
                from airflow.providers.standard.operators.bash import BashOperator
                from airflow.sdk import DAG
                from acme import LoadOperator

                with DAG("orders"):
                    export = BashOperator(task_id="export", bash_command="echo orders.csv")
                    export >> LoadOperator(task_id="load", path="orders.csv")
            """,
            config="dependencies: [acme]",
        ),
    ],
    invalid=[
        Snippet(
            """
                from airflow.providers.standard.operators.bash import BashOperator
                from airflow.sdk import DAG
                from acme import LoadOperator

                with DAG("orders"):
                    export = BashOperator(task_id="export", bash_command="echo orders.csv")
                    LoadOperator(task_id="load", path=export.output)
            """,
            config="dependencies: [acme]",
        ),
    ],
)
