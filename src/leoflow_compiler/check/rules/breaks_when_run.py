from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="breaks-when-run",
    severity="warning",
    explanation="""
        Airflow loads a value that it can't use: text where a list belongs, a callback that isn't a
        function, an argument of `partial` that the operator's constructor refuses, or an invalid
        trigger rule, pool or timeout that is assigned to a task. Or
        `leoflow fix` found code that counts on an operator class which Airflow 3 replaced, such as
        `task.postgres_conn_id` or the old class's name. The file loads, and that code goes wrong
        only when it runs. Use the name in the help line.
    """,
)
