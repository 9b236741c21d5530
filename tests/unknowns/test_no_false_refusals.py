"""Files that Airflow loads must compile, and a failure is laid at Airflow's door only if that is certain."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from compiling import compile_paths
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.verify.referee import start_referee
from sources import write_files

REPOSITORY = Path(__file__).parents[2]
SAMPLES = Path(__file__).parent / "inputs/airflow_loads"
PROGRAM = """\
import abc, os, pathlib, typing
from importlib import resources
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Asset, BaseHook, BaseOperator, Param, TaskGroup, task
import pydantic
HERE, value = pathlib.Path(__file__).parent, "x"
with DAG({name!r}) as dag:
    with TaskGroup("group") as group:
        bash = BashOperator(task_id="bash", bash_command="x", owner="team")
        plain = BaseOperator(task_id="plain", owner="team")
{body}
BashOperator(task_id="show", bash_command=f"echo {{value}}", dag=dag)
"""
# The value must be known, since a run-time value would be equal to anything.
KNOWN = {
    "owner": "value = dag.owner",
    "labels": "value = bash.label + plain.label",
    "flags": "value = [bash.is_mapped, plain.has_on_failure_callback, dag.has_on_success_callback]",
    "has_members": "value = [hasattr(dag, 'last_loaded'), hasattr(dag, 'nothing'), hasattr(plain, 'nothing')]",
    "submodule": "import http; value = http.client.responses[404]",
    "submodule_of_a_named_one": "import urllib.parse; value = urllib.request.url2pathname('/a%20b')",
    "resource_of_a_module": "import pk; value = (resources.files(pk) / 'q.txt').read_text()",
    "resource_text": "value = resources.read_text('pk', 'q.txt')",
    "resource_stream": "with resources.open_binary('pk', 'q.txt') as file: value = file.read().decode()",
    "resource_as_file": "with resources.as_file(resources.files('pk') / 'q.txt') as at: value = at.read_text()",
    "resource_in_a_namespace": "value = resources.files('bare').joinpath('q.txt').read_text()",
    "package_data": "import pkgutil; value = pkgutil.get_data('pk', 'q.txt').decode()",
    "abstract_operator": "class A(BashOperator, abc.ABC): pass\nA(task_id='a', bash_command='x', dag=dag)",
    "abstract_hook": "class A(BaseHook, metaclass=abc.ABCMeta): pass\nclass B(A): pass",
    "abstract_model": (
        "class A(abc.ABC):\n    @abc.abstractmethod\n    def f(self): ...\n"
        "class B(A, pydantic.BaseModel):\n    def f(self): ...\nB()"
    ),
    "own_metaclass": "class M(type): pass\nclass A(BaseHook, metaclass=M): pass",
    "protocol": "class P(typing.Protocol): pass\nclass A(BaseHook, P): pass",
    "paths_to_search": "dag.template_searchpath = (HERE / 'pk',)",
    "path_as_directory": "BashOperator(task_id='a', bash_command='x', cwd=HERE, dag=dag)",
}
EQUAL = KNOWN | {
    "inert_members": "value = [dag.relative_fileloc, Asset('s3://b/k').normalized_uri, Param(1).source]",
    "resource_of_a_library": "value = resources.files('pydantic') / 'py.typed'",
}
CERTAIN = {
    "name": "missing",
    "key": "{'a': 1}['b']",
    "beside_a_stand_in": "BashOperator(task_id='a', bash_command=[][0])",
    "library": "import json; json.loads('{')",
    "misspelt_member": "dag.ownr",
    "misspelt_member_of_a_task": "plain.lable",
}
DOUBTFUL = {
    "private_member": "dag._private",
    "stand_in_as_operand": "len(plain)",
    "stand_in_in_a_list": "items = [plain]; items[0] + 1",
    "stand_in_from_a_function": "def get(): return plain\nget() + 1",
    "unknown_base": "import enum\nclass A(pydantic.BaseModel, enum.Enum): pass",
    "assumed": "stage = None\nif os.getenv('STAGE'): stage = 'set'\nif not stage: raise ValueError('no stage')",
    "handled": "try: dag._private\nexcept AttributeError: raise ValueError('old')",
}
REFUSED = {
    "changing_member": ("dag.set_edge_info('a', 'b', {})", "isn't run when compiling"),
    "changing_member_in_a_try": ("try: group.used_group_ids.clear()\nexcept Exception: pass", "isn't run"),
    "template_under_one_path": (
        "dag.template_searchpath = HERE; BashOperator(task_id='a', bash_command='a.sh', dag=dag)",
        "`template_searchpath` is neither",
    ),
    "opens_input": ("open(0).read()", "reads standard input"),
    "reads_descriptor": ("os.read(0, 1)", "reads standard input"),
    "reads_first_input": ("import sys; sys.__stdin__.read()", "reads standard input"),
}
SAMPLE_NAMES = sorted(path.stem for path in SAMPLES.glob("dags/*.py"))


@pytest.fixture(scope="module")
def compilation(tmp_path_factory):
    root = shutil.copytree(SAMPLES, tmp_path_factory.mktemp("loads") / "project")
    bodies = EQUAL | CERTAIN | DOUBTFUL | {name: body for name, (body, _) in REFUSED.items()}
    bodies["fixture"] = "import pytest\n@pytest.fixture\ndef made(): return DAG('made')"
    files = {f"dags/case_{name}.py": PROGRAM.format(name=name, body=body) for name, body in bodies.items()}
    write_files(root, {**files, "dags/bare/q.txt": "text"})
    return compile_paths([root], Options(no_cache=True), across_dags=False)


@pytest.fixture(scope="module")
def results(compilation):
    return {Path(result.file).stem.removeprefix("case_"): result for result in compilation.files}


@pytest.fixture(scope="module")
def referee(airflow_python, airflow_env):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in airflow_env.items():
            patch.setenv(name, value)
        with start_referee(str(airflow_python)) as started:
            yield started


def errors_of(result):
    return [found for found in result.diagnostics if found.severity == "error"]


@pytest.mark.parametrize("name", [*SAMPLE_NAMES, *EQUAL])
def test_compiles_to_what_airflow_builds(name, results, compilation, referee):
    result = results[name]
    assert errors_of(result) == []
    verdict = referee.judge(result, compilation.configs[result.file])
    assert verdict.outcome == "equal", verdict
    if name in KNOWN:
        assert "$runtime" not in result.artifacts[0].text


def test_a_fixture_that_builds_a_dag_is_not_called_as_the_file_loads(results):
    assert errors_of(results["fixture"]) == []
    assert [artifact.dag_id for artifact in results["fixture"].artifacts] == ["fixture"]


@pytest.mark.parametrize("name", CERTAIN)
def test_a_failure_of_known_values_is_airflows_too(name, results):
    [error] = errors_of(results[name])
    assert error.help.startswith("Airflow would fail"), error


@pytest.mark.parametrize("name", DOUBTFUL)
def test_any_other_failure_is_not_said_to_be(name, results):
    [error] = errors_of(results[name])
    assert error.help.startswith("leoflow can't tell"), error


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_followed_is_refused_with_the_reason(name, results):
    [error] = errors_of(results[name])
    assert REFUSED[name][1] in error.message


@pytest.mark.parametrize(("version", "python"), [(3, "airflow_python"), (2, "airflow2_python")])
@pytest.mark.airflow
@pytest.mark.long
def test_the_listed_names_are_airflows(version, python, request, airflow_env, tmp_path):
    script = REPOSITORY / "scripts/generate_airflow_names.py"
    command = [request.getfixturevalue(python), script, tmp_path / "names.json"]
    subprocess.run(command, env={**airflow_env, "AIRFLOW_HOME": str(tmp_path)}, check=True)

    listed = json.loads((REPOSITORY / f"src/leoflow_shim/core/airflow{version}_names.json").read_text())
    real = json.loads((tmp_path / "names.json").read_text())
    assert listed["members"] == real["members"]
    # Providers that are installed beside Airflow may import more.
    assert set(listed["submodules"].split()) <= set(real["submodules"].split())
