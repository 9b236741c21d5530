from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="changed-default",
    severity="warning",
    explanation="""
        `leoflow fix` found a DAG that relies on a default which Airflow 3 changed: the schedule, `catchup`,
        or the data interval of a cron or timedelta schedule. Only you know which behaviour is wanted, so
        state it in the DAG.
    """,
)
