import json
import subprocess
import sys

from leoflow_compiler.pipeline.results import FileResult
from leoflow_compiler.pipeline.run import compile_paths
from leoflow_compiler.project.config.model import Options
from sources import dag_source

S3_HOOK = "from airflow.providers.amazon.aws.hooks.s3 import S3Hook"


def documents(compilation):
    return {artifact.dag_id: json.loads(artifact.text) for artifact in compilation.artifacts}


def test_a_broken_file_does_not_stop_the_others(project):
    files = {f"dag_{number}.py": dag_source(f"dag_{number}") for number in range(9)}
    compilation = compile_paths([project(files | {"dag_3.py": dag_source("dag_3", top="1 / 0")})])
    assert set(documents(compilation)) == {f"dag_{number}" for number in range(9)} - {"dag_3"}
    assert [(found.file[-8:], found.line) for found in compilation.diagnostics] == [("dag_3.py", 3)]


def test_what_a_file_prints_disturbs_nothing(project, capfd):
    compilation = compile_paths([project({"a.py": dag_source("a", top="print('{}', flush=True)")})])
    assert list(documents(compilation)) == ["a"]
    assert capfd.readouterr().out == ""


def test_a_repeated_id_fails_both_files_with_one_finding(project):
    root = project({"a.py": dag_source("orders"), "b.py": dag_source("orders"), "c.py": dag_source("other")})
    compilation = compile_paths([root])
    (found,) = compilation.diagnostics
    assert (found.rule, found.file, found.line) == ("duplicate-dag-id", str(root / "b.py"), 4)
    assert found.notes[0].span.file == str(root / "a.py")
    assert list(documents(compilation)) == ["other"]


def test_projects_keep_their_own_settings_and_ids(project):
    source = dag_source("orders", top=S3_HOOK)
    root = project(
        {"a/leoflow.yaml": "connectors: [aws]", "a/dag.py": source, "b/leoflow.yaml": "", "b/dag.py": source}
    )
    declared, undeclared = compile_paths([root]).files
    assert (declared.diagnostics, len(declared.artifacts)) == ((), 1)
    assert [found.rule for found in undeclared.diagnostics] == ["undeclared-provider"]
    assert "`connectors: [amazon]`" in undeclared.diagnostics[0].help


def test_a_provider_that_the_catalog_lacks_is_doubted_until_declared(project):
    root = project({"a.py": dag_source("a", top=S3_HOOK.replace("amazon", "amazn"))})
    (found,) = (each for each in compile_paths([root]).diagnostics if each.rule == "undeclared-provider")
    assert "did you mean `amazon`?" in found.help
    project({"leoflow.yaml": "dependencies: [apache-airflow-providers-amazn]"})
    assert not compile_paths([root]).failed


def test_an_ignored_provider_is_still_a_dependency(project):
    root = project({"a.py": dag_source("a", top=S3_HOOK)})
    compilation = compile_paths(
        [root], Options(ignore=["undeclared-provider"], image="etl:1", dag_version="7")
    )
    document = documents(compilation)["a"]
    assert compilation.diagnostics == []
    assert document["dependencies"] == ["apache-airflow-providers-amazon"]
    assert (document["image"], document["dag_version"]) == ("etl:1", "7")


def test_settings_of_tasks_follow_their_precedence(project):
    config = """
        dag_id: orders
        defaults: {retries: 1, execution_timeout_seconds: 60, size: 2}
        tasks: {overridden: {retries: 4, retry_delay_seconds: 5}}
    """
    source = """
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG

        with DAG("orders"):
            EmptyOperator(task_id="plain")
            EmptyOperator(task_id="own", retries=0, execution_timeout=None)
            EmptyOperator(task_id="inherited", default_args={"retries": 0})
            EmptyOperator(task_id="overridden", retries=3)
    """
    tasks = documents(compile_paths([project({"leoflow.yaml": config, "dag.py": source})]))["orders"]["tasks"]
    fields = ("retries", "retry_delay_seconds", "execution_timeout_seconds")
    assert {task["task_id"]: tuple(map(task.get, fields)) for task in tasks} == {
        "plain": (1, None, 60),
        "own": (None, None, None),
        "inherited": (None, None, 60),
        "overridden": (4, 5, 60),
    }


def test_results_survive_json(project):
    root = project({"a.py": dag_source("a"), "b.py": dag_source("b"), "c.py": dag_source("b")})
    results = compile_paths([root]).files
    assert tuple(FileResult.from_json(json.loads(json.dumps(each.to_json()))) for each in results) == results


def test_the_calling_process_stays_light(project):
    root = project({"leoflow.yaml": "connectors: [aws]", "a.py": dag_source("a")})
    script = (
        "import sys; from leoflow_compiler.cli.group import leoflow;"
        "assert leoflow.main(['compile'], standalone_mode=False) == 0; print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], cwd=root, capture_output=True, text=True, check=True
    )
    heavy = ("leoflow_shim.", "leoflow_artifact.", "libcst", "packaging", "rich")
    # Small modules that finding files, diagnostics and the terminal's output need.
    allowed = {
        "leoflow_artifact.archives",
        "leoflow_artifact.controls",
        "leoflow_shim.core",
        "leoflow_shim.core.problems",
        "leoflow_shim.core.rule_ids",
        "leoflow_shim.core.suggest",
    }
    assert {name for name in loaded.stdout.split() if name.startswith(heavy)} <= allowed
