"""Random DAG programs, and small ones that each once differed, against real Airflow.

LEOFLOW_TEST_SEEDS=0:1000 tries more seeds, and `python tests/random_dags.py SEED` prints a program.
"""

import os
import textwrap

from random_dags import PREAMBLE, program

SEEDS = range(*map(int, os.environ.get("LEOFLOW_TEST_SEEDS", "0:120").split(":")))
LOADED = {
    "params_in_a_groups_defaults": """
        with DAG("d", params={"a": 1}), TaskGroup("g", default_args={"params": {"b": 2}}):
            EmptyOperator(task_id="without_constructor")
            BashOperator(task_id="with_constructor", bash_command="true")
        with DAG("e"), TaskGroup("g", default_args={"params": {"b": 2}}):
            EmptyOperator(task_id="nothing_to_merge_with")
    """,
    "xcom_push_in_a_mapped_functions_defaults": """
        with DAG("d"):
            work.override(default_args={"do_xcom_push": False}).expand(x=[1])
        with DAG("e", default_args={"do_xcom_push": False}):
            work.override(default_args={"do_xcom_push": True}).expand(x=[1])
    """,
}
REFUSED = {
    "map_with_a_callable_object": """
        import operator
        with DAG("d"):
            work.expand(x=work().map(operator.itemgetter(0)))
    """,
    "map_with_a_function_that_has_no_source": """
        with DAG("d"):
            work.expand(x=work().map(len))
    """,
    "map_with_a_built_in_class_for_a_group": """
        with DAG("d"):
            task_group(lambda x: work(x), group_id="g").expand(x=work().map(str).zip(work()))
    """,
    "read_only_on_a_mapped_task": """
        with DAG("d"):
            work.expand(x=[1]).operator.doc_md = "Notes"
    """,
}


def disagrees(file):
    if file["outcome"] == "unloadable":
        return not file["errors"] or any("internal-error" in error for error in file["errors"])
    return file["outcome"] != "equal"


def test_leoflow_builds_what_airflow_builds_and_refuses_what_it_refuses(
    project, leoflow, airflow_python, airflow_env
):
    sources = {name: PREAMBLE + textwrap.dedent(body) for name, body in (LOADED | REFUSED).items()}
    sources |= {f"seed_{seed}": program(seed) for seed in SEEDS}
    project(
        {"leoflow.yaml": "features: [dynamic-mapping]"} | {f"{n}.py": text for n, text in sources.items()}
    )

    files = leoflow("verify", "--format", "json", "--python", airflow_python, env=airflow_env).json["files"]

    assert len(files) == len(sources)
    assert [file for file in files if disagrees(file)] == []
    equal = {file["file"].removesuffix(".py") for file in files if file["outcome"] == "equal"}
    assert equal & (LOADED | REFUSED).keys() == LOADED.keys()
    assert len(equal) > 0.7 * len(sources)
