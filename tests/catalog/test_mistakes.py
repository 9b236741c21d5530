"""What the catalog lets the compiler say about a DAG file."""

import json
import textwrap

import pytest

from compiling import compile_paths

AMAZON = "apache-airflow-providers-amazon"
S3 = "airflow.providers.amazon.aws.operators.s3"
HOOKS = "airflow.providers.amazon.aws.hooks.s3"
BUCKET = f"from {S3} import S3CreateBucketOperator as Bucket\n"
OWN = """
class Mine(Bucket):
    def __init__(self, *, flavour, **kwargs):
        super().__init__(**kwargs)
"""
IN_BODY = f"@task\ndef read():\n    from {HOOKS} import S3Hok\nread()"


@pytest.fixture
def compiled(project):
    """The body starts on line 4."""

    def run(body, dag="", pin=""):
        source = f"from airflow.sdk import DAG, TaskGroup, task\n{BUCKET}with DAG('d', {dag}):\n"
        config = f"dependencies: ['{AMAZON}{pin}']\nconnectors: [google]\nfeatures: [dynamic-mapping]"
        return compile_paths(
            [project({"dag.py": source + textwrap.indent(body, "    "), "leoflow.yaml": config})]
        )

    return run


def catalog_findings(compilation):
    return [found for found in compilation.diagnostics if found.rule.startswith(("unknown-", "missing-"))]


def tasks_of(compilation):
    (artifact,) = compilation.artifacts
    return {task["task_id"]: task for task in json.loads(artifact.text)["tasks"]}


@pytest.mark.parametrize(
    ("body", "rule", "words"),
    [
        (f"from {S3} import S3CreateBuketOperator", "unknown-operator", "`S3CreateBucketOperator`"),
        (f"import {S3} as s3; s3.S3ListOperatr(task_id='a')", "unknown-operator", "`S3ListOperator`"),
        (f"from {S3} import S3KeySensor", "unknown-operator", "amazon.aws.sensors.s3 import S3KeySensor"),
        (f"from {S3} import S3KeySensorAsync", "unknown-operator", "S3KeySensor` with `deferrable=True`"),
        ("from airflow.operators.subdag import SubDagOperator", "unknown-operator", "TaskGroup"),
        (f"from {HOOKS} import S3Hok", "unknown-import", "`S3Hook`"),
        ("import airflow.providers.amazon.aws.hoks.s3", "unknown-import", "`hooks`"),
        ("from airflow.sdk import Varable", "unknown-import", "`Variable`"),
        ("Bucket(task_id='a', bucket_name='b', regoin_name='c')", "unknown-argument", "`region_name`"),
        ("Bucket(task_id='a', bucket_name='b', retrys=1)", "unknown-argument", "`retries`"),
        ("Bucket(task_id='a', bucket_name='b', poke_interval=1)", "unknown-argument", "poke_interval"),
        ("Bucket(task_id='a')", "missing-argument", "`bucket_name`"),
        ("Bucket.partial(task_id='a', verfy=1).expand(bucket_name=['b'])", "unknown-argument", "`verify`"),
        ("Bucket.partial(task_id='a', bucket_name='b').expand(verfy=[1])", "unknown-argument", "`verify`"),
        ("task(retrys=1)(lambda: 1).override(task_id='a')()", "unknown-argument", "`retries`"),
        (f"{OWN}Mine(task_id='a', flavour=1, bucket_name='b', verfy=1)", "unknown-argument", "`verify`"),
        (f"{OWN}Mine(task_id='a', flavour=1)", "missing-argument", "`bucket_name`"),
        (f"{OWN}Mine(task_id='a', bucket_name='b')", "missing-argument", "`flavour`"),
    ],
)
def test_a_mistake_is_an_error_on_its_line_with_a_cure(compiled, body, rule, words):
    compilation = compiled(body)
    (found,) = catalog_findings(compilation)
    assert (found.rule, found.severity, compilation.artifacts) == (rule, "error", [])
    assert found.line == 4 + body.count("\n")
    assert words in f"{found.message} {found.help}"


@pytest.mark.parametrize(
    ("dag", "body"),
    [
        ("", "Bucket(task_id='a', bucket_name='b', aws_conn_id='c', retries=2)"),
        ("default_args={'bucket_name': 'b'}", "Bucket(task_id='a')"),
        ("default_args={'bucket_name': 'b', 'unused': 1, 'poke_interval': 2}", "Bucket(task_id='a')"),
        ("", "Bucket(task_id='a', default_args={'bucket_name': 'b', 'unused': 1})"),
        ("", "with TaskGroup('g', default_args={'bucket_name': 'b'}):\n    Bucket(task_id='a')"),
        ("default_args={'bucket_name': 'b', 'flavour': 1}", f"{OWN}Mine(task_id='a')"),
        ("default_args={'bucket_name': 'b', 'unused': 1}", "Bucket.partial(task_id='a').expand(verify=[1])"),
    ],
)
def test_arguments_come_from_defaults_and_pass_up_the_bases(compiled, dag, body):
    compilation = compiled(body, dag)
    assert catalog_findings(compilation) == []
    (task,) = tasks_of(compilation).values()
    assert task["args"]["bucket_name"] == "b"
    assert task["args"].keys().isdisjoint({"unused", "poke_interval"})


def test_a_misspelt_hook_in_a_body_is_only_a_warning(compiled):
    compilation = compiled(IN_BODY)
    (found,) = catalog_findings(compilation)
    assert (found.rule, found.severity, found.line) == ("unknown-import", "warning", 6)
    assert "`S3Hook`" in found.help
    assert tasks_of(compilation).keys() == {"read"}


MANY = f"""from {S3} import S3NewOperator
from {HOOKS} import S3Hok
S3NewOperator(task_id='new', size=1)
Bucket(task_id='odd', bucket_name='b', colour='red')
Bucket(task_id='bare')
Bucket.partial(task_id='mapped', colour='red').expand(bucket_name=['b'])
Bucket(task_id='fine', bucket_name='b')
"""
MANY_FOUND = [
    (4, "unknown-operator"),
    (5, "unknown-import"),
    (7, "unknown-argument"),
    (8, "missing-argument"),
    (9, "unknown-argument"),
]


@pytest.mark.parametrize("pin", ["", ">=1", "!=1.2"])
def test_all_mistakes_are_found_in_one_pass(compiled, pin):
    findings = catalog_findings(compiled(MANY, pin=pin))
    assert [(found.line, found.rule) for found in findings] == MANY_FOUND
    assert {found.severity for found in findings} == {"error"}


@pytest.mark.parametrize("pin", ["==1.2", "<2", ">=999"])
def test_under_another_version_they_are_warnings_and_tasks_come_from_source(compiled, pin):
    compilation = compiled(MANY, pin=pin)
    findings = catalog_findings(compilation)
    assert [(found.line, found.rule) for found in findings] == MANY_FOUND
    assert all(found.severity == "warning" and f"pins {AMAZON}{pin}," in found.message for found in findings)
    tasks = tasks_of(compilation)
    assert [task.get("from_source") for task in tasks.values()] == [True] * 5
    assert (tasks["new"]["args"], tasks["odd"]["args"]["colour"]) == ({"size": 1}, "red")
    assert "bucket_name" not in tasks["bare"].get("args", {})


def test_a_pin_excuses_only_its_own_provider(compiled):
    (found,) = catalog_findings(
        compiled("from airflow.providers.google.cloud.hooks.gcs import GCSHok", pin="<2")
    )
    assert found.severity == "error"


def test_a_body_says_that_another_version_is_pinned(compiled):
    (found,) = catalog_findings(compiled(IN_BODY, pin="<2"))
    assert "leoflow catalog build" in found.message


def test_a_module_that_only_the_pinned_version_has_gives_its_operators(compiled):
    body = "import airflow.providers.amazon.aws.operators.old as old\nold.OldOperator(task_id='a', size=1)"
    task = tasks_of(compiled(body, pin="<2"))["a"]
    assert (task["from_source"], task["provider"], task["args"]) == (True, AMAZON, {"size": 1})


def test_a_result_in_an_argument_of_the_pinned_version_is_assumed_to_make_an_edge(compiled):
    body = """first = Bucket(task_id='a', bucket_name='b').output
Bucket(task_id='plain', bucket_name='b', colour=first)
Bucket.partial(task_id='mapped', colour=first).expand(bucket_name=['b'])"""
    compilation = compiled(body, pin="<2")
    assert [found.line for found in compilation.diagnostics if found.rule == "assumed-edge"] == [5, 6]
    assert [tasks_of(compilation)[name]["depends_on"] for name in ("plain", "mapped")] == [["a"], ["a"]]
