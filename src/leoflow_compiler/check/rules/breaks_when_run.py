from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="breaks-when-run",
    severity="warning",
    explanation="""
        Airflow loads a value that it can't use: text where a list belongs, a callback that isn't a
        function, or an argument of `partial` that the operator's constructor refuses. Or
        `leoflow fix` found code that reads something which Airflow 3 renamed, such as
        `dag.schedule_interval` or an old operator's class name. The file loads, and that code goes wrong
        only when it runs. Use the name in the help line.
    """,
)
