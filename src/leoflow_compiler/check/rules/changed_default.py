from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="changed-default",
    severity="warning",
    explanation="""
        `leoflow fix` found a DAG that relies on a default which Airflow 3 changed: the schedule, `catchup`,
        or the data interval of a cron or timedelta schedule. State the one that you want in the DAG, or have
        `fix --keep-defaults` write out Airflow 2's.
    """,
)
