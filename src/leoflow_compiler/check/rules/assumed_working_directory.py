from leoflow_compiler.check.rule import Rule

_SOURCE = """
    from pathlib import Path

    from airflow.sdk import DAG

    dag = DAG("orders", catchup=PATH.exists(), start_date=None)
"""

RULE = Rule(
    id="assumed-working-directory",
    severity="warning",
    explanation="""
        The file uses a relative path as it loads. That is resolved against the working directory of Airflow's
        process, which differs from one deployment to the next. The DAG was compiled as if it were the
        project's root, and the artifact records this under `assumes`. Start the path from `__file__`.
    """,
    valid=[_SOURCE.replace("PATH", '(Path(__file__).parent / "backfill")')],
    invalid=[_SOURCE.replace("PATH", 'Path("backfill")')],
)
