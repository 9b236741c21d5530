from leoflow_compiler.check.rule import Rule, Snippet

_SOURCE = """
    from airflow.sdk import DAG

    dag = DAG("orders")
"""
_CONFIG = "requirements: requirements.txt"

RULE = Rule(
    id="skipped-requirement",
    severity="warning",
    explanation="""
        A line of the requirements file gives a URL or a path without the package's name, or includes a
        file from the network. It is left out of the artifact's `dependencies`, so an environment that is
        built from the artifact won't have it. Write it as `name @ URL`.
    """,
    valid=[Snippet(_SOURCE, _CONFIG, {"requirements.txt": "acme @ git+https://example.com/acme.git"})],
    invalid=[Snippet(_SOURCE, _CONFIG, {"requirements.txt": "git+https://example.com/acme.git"})],
)
