from leoflow_compiler.check.rule import Rule

RULE = Rule(
    id="stale-dbt-manifest",
    severity="warning",
    explanation="""
        A graph of Cosmos's comes from a dbt manifest that is older than the dbt project's files, or that
        can't be shown to be current. Models, tests or edges may be missing from it. Run `dbt parse` again,
        and keep the `partial_parse.msgpack` that dbt writes beside the manifest: only that has checksums of
        the YAML files.
    """,
)
