from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="unwritable-artifact",
    severity="error",
    explanation="""
        A DAG compiled, but its dag.json can't be written where it belongs: its id can't be a folder's
        name (Airflow allows `.` and `..`), a symbolic link leads out of the output folder, a DAG of
        another project goes to the same place, a file that isn't an artifact is already there, or the
        system refused, as on a full disk.
    """,
)
