"""`# leoflow: ignore[rule]` comments."""

import textwrap

import pytest

from compiling import compile_paths
from leoflow_compiler.check.comments import ignore_comments
from leoflow_compiler.project.config.model import Config

IGNORE = "# leoflow: ignore[unstable-dag]"
HEAD = "from datetime import datetime\nfrom airflow.sdk import DAG, dag\n"
MOVING = "DAG('orders', start_date=datetime.now())"


def found(root):
    return [(one.rule, one.line) for one in compile_paths([root]).diagnostics]


@pytest.mark.parametrize(
    ("source", "covered"),
    [
        ("a = 1\nb = 2  IGNORE\nc = 3\n", {2}),
        ("a = 1\nIGNORE\nb = 2\nc = 3\n", {2, 3}),
        ("IGNORE\n# The reason.\nb = 2\nc = 3\n", {1, 2, 3}),
        ("IGNORE\n\nb = 2\n", {1, 2}),
        ("f(\n    a,\n\n    b,\n)  IGNORE\nc = 3\n", {1, 2, 3, 4, 5}),
        ("f(\n    IGNORE\n    a,\n)\nc = 3\n", {1, 2, 3, 4}),
        ("with f(\n    a\n):  IGNORE\n    b = 2\n", {1, 2, 3}),
        ("if a:\n    b = 2\nIGNORE\nc = 3\nd = 4\n", {3, 4}),
        ("IGNORE\n@task\ndef f(ds):\n    pass\n", {1, 2, 3}),
        ('a = """\ntext\n"""  IGNORE\nb = 2\n', {1, 2, 3}),
        ("a = 1  # noqa: E501  IGNORE because", {1}),
        ("\ufeffa = 1\r\nb = 2  IGNORE\r\n", {2}),
        ("a = 'IGNORE'\n", set()),
        ('"""\nIGNORE\n"""\na = 1\n', set()),
        ("a = 1  IGNORE\nb = (\n", {1}),
    ],
)
def test_the_lines_that_a_comment_covers(tmp_path, source, covered):
    (file := tmp_path / "dag.py").write_bytes(source.replace("IGNORE", IGNORE).encode())
    assert ignore_comments(str(file), Config(str(tmp_path))).by_line.keys() == covered


def test_a_comment_ignores_only_its_rules_and_its_statement(project):
    source = f"""
        a = DAG("a", start_date=datetime.now(), default_args={{"retrys": 1}})  {IGNORE}
        b = DAG(
            "b", start_date=datetime.now(), default_args={{"catchup": True}}
        )  # leoflow: ignore[unstable-dag, ignored-default-arg]
        c = DAG("c", start_date=datetime.now())
    """
    root = project({"dag.py": HEAD + textwrap.dedent(source)})
    assert found(root) == [("ignored-default-arg", 4), ("unstable-dag", 8)]


def test_comments_count_in_a_helper(project):
    helper = f"{HEAD}def build():\n    return {MOVING}  # leoflow: ignore[unstable-dag, cycel]\n"
    root = project({"dag.py": "# airflow\nfrom common import build\ndag = build()\n", "common.py": helper})
    (warning,) = compile_paths([root / "dag.py"]).diagnostics
    assert (warning.rule, warning.file, warning.line) == ("invalid-ignore", str(root / "common.py"), 4)
    assert warning.help == "did you mean `cycle`?"
    assert helper.split("\n")[3][warning.column - 1 : warning.span.end_column - 1] == "cycel"


def test_an_error_that_stops_compiling_stays(project):
    root = project({"dag.py": f"{HEAD}a = DAG('a', colour=1)  # leoflow: ignore[unknown-argument]\n"})
    assert found(root) == [("unknown-argument", 3), ("invalid-ignore", 3)]


def test_an_ignorable_error_goes_and_the_file_compiles(project):
    source = """
        # leoflow: ignore[undeclared-provider]
        from airflow.providers.amazon.aws.operators.s3 import S3ListOperator
        from airflow.sdk import DAG

        with DAG("orders"):
            S3ListOperator(task_id="list", bucket="orders")
    """
    compilation = compile_paths([project({"dag.py": source})])
    assert (compilation.diagnostics, len(compilation.artifacts)) == ([], 1)
