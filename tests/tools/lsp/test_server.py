"""One server, driven by a real client. Each test has a project of its own."""

import ast
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path

from editor import Editor, edited

HEAD = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, TaskGroup, Variable
"""
SOUND = HEAD + 'with DAG("orders"):\n    BashOperator(task_id="load", bash_command="true")\n'
GRAPH = (
    HEAD
    + """\
with DAG("orders", schedule="30 4 * * *", params={"region": "eu"}):
    with TaskGroup("get"):
        for name in ("a", "b"):
            BashOperator(task_id=f"part_{name}", bash_command="run.sh")
    BashOperator(task_id="load", bash_command="echo {{ ds }} {{ params.region }}", doc="get.part_a")
"""
)


@pytest.fixture(scope="module")
def editor():
    started = Editor()
    yield started
    started.quit()


@pytest.fixture
def dag(project):
    return project({"leoflow.yaml": "# Ours.\n", "dag.py": SOUND, "run.sh": "echo {{ ds }}\n"}) / "dag.py"


def take_fix(editor, path, diagnostic, title):
    document = types.TextDocumentIdentifier(path.as_uri())
    params = types.CodeActionParams(document, diagnostic.range, types.CodeActionContext([]))
    [action] = [one for one in editor.ask("textDocument/codeAction", params) if one.title.startswith(title)]
    if isinstance(action, types.CodeAction):
        return editor.apply(action.edit)
    # This client reads an action that holds a command as a bare command, whose name is that command's repr.
    held = ast.literal_eval(action.command)
    command = types.ExecuteCommandParams(held["command"], held["arguments"])
    return editor.ask("workspace/executeCommand", command)


def complete(editor, path, before):
    found = editor.ask("textDocument/completion", types.CompletionParams(**editor.at(path, before)))
    return {item.label: item for item in found.items}


def hover(editor, path, before):
    return editor.ask("textDocument/hover", types.HoverParams(**editor.at(path, before))).contents.value


def test_a_finding_in_unsaved_text_has_its_place_explanation_and_fix(editor, dag):
    right = SOUND.replace('"true"', '"😀é\u2028", retries=1').replace("\n", "\r\n")
    editor.type(dag, right.replace("retries", "retrys"))
    [found] = editor.diagnostics(dag, "unknown-argument")
    assert found.range.start == editor.at(dag, '\u2028", ')["position"]
    assert "**unknown-argument**\n\n" in hover(editor, dag, "retr")
    take_fix(editor, dag, found, "Change to `retries`")
    assert editor.texts[dag] == right
    editor.diagnostics(dag)
    assert dag.read_text() == SOUND


def test_a_name_in_a_template_is_fixed(editor, dag):
    editor.type(dag, SOUND.replace("true", "echo {{ ds_nodsh }}"))
    [found] = editor.diagnostics(dag, "template-invalid")
    take_fix(editor, dag, found, "Change")
    assert editor.texts[dag] == SOUND.replace("true", "echo {{ ds_nodash }}")


def test_an_unsaved_helper_template_or_setting_updates_a_closed_dag(editor, project):
    source = "import names\n" + SOUND.replace('"true"', '"run.sh", trigger_rule=names.RULE')
    root = project(
        {"leoflow.yaml": "", "dag.py": source, "names.py": "RULE = 'always'\n", "run.sh": "true\n"}
    )
    editor.type(root / "names.py", "RULE = 'allways'\n")
    editor.diagnostics(root / "dag.py", "invalid-trigger-rule")
    editor.type(root / "names.py", "RULE = 'always'\n")
    editor.diagnostics(root / "dag.py")
    editor.type(root / "run.sh", "echo {{ dss }}\n")
    editor.diagnostics(root / "dag.py", "template-invalid")
    editor.type(root / "run.sh", "echo {{ ds }}\n")
    editor.diagnostics(root / "dag.py")
    editor.type(root / "leoflow.yaml", "conectors: []\n")
    editor.diagnostics(root / "leoflow.yaml", "invalid-config")
    editor.type(root / "leoflow.yaml", "connectors: []\n")
    editor.diagnostics(root / "leoflow.yaml")


def test_it_outlives_bad_code_and_never_goes_back_a_version(editor, dag):
    editor.type(dag, SOUND + "BashOperator(")
    editor.diagnostics(dag, "syntax-error")
    editor.type(dag, SOUND + "import os\nos._exit(1)\n")
    editor.diagnostics(dag, "load-error")
    editor.type(dag, SOUND + "while True: pass\n")
    assert "bash_command" in hover(editor, dag, "    Bash")
    editor.type(dag, SOUND)
    editor.diagnostics(dag)
    versions = [one.version for one in editor.history if one.uri == dag.as_uri()]
    assert versions == sorted(versions)
    assert 3 not in versions


def test_a_provider_and_a_pin_are_added_to_the_settings(editor, dag):
    source = "from airflow.providers.http.operators.http import HttpOperator\n" + SOUND
    editor.type(dag, source.replace('"orders"', '"a" + Variable.get("team")'))
    provider, pin = editor.diagnostics(dag, "undeclared-provider", "runtime-shape")
    take_fix(editor, dag, provider, "Declare `http`")
    editor.diagnostics(dag, "runtime-shape")
    take_fix(editor, dag, pin, "Add a pin")
    editor.diagnostics(dag)
    expected = "# Ours.\nconnectors:\n- http\ncompile:\n  variables:\n    team: '...'\n"
    assert editor.texts[dag.parent / "leoflow.yaml"] == expected


def test_a_rule_is_ignored(editor, dag):
    editor.type(dag, SOUND.replace('"orders"', '"orders",\n  default_args={"retrie": 1}'))
    [found] = editor.diagnostics(dag, "ignored-default-arg")
    take_fix(editor, dag, found, "Ignore")
    editor.diagnostics(dag)
    assert "# leoflow: ignore[ignored-default-arg]\nwith DAG" in editor.texts[dag]


def test_unsaved_text_is_rewritten_for_airflow_3(editor, dag):
    editor.type(dag, SOUND.replace('"orders"', '"orders", schedule_interval=None'))
    [found] = editor.diagnostics(dag, "airflow2-removed")
    take_fix(editor, dag, found, "Rewrite")
    assert editor.texts[dag] == SOUND.replace('"orders"', '"orders", schedule=None')
    assert dag.read_text() == SOUND


def test_the_catalog_completes_half_typed_code(editor, dag):
    editor.type(dag, SOUND + "    S3KeyS")
    [edit] = complete(editor, dag, "S3KeyS")["S3KeySensor"].additional_text_edits
    text = edited(editor.texts[dag], edit)
    assert text.startswith(HEAD + "from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor\n")
    editor.type(dag, text + "ensor(task_id='a,(', ")
    items = complete(editor, dag, "'a,(', ")
    assert items["bucket_key="].detail == "required, templated"
    assert {"poke_interval=", "retries="} <= items.keys()
    assert "task_id=" not in items
    assert "- `wildcard_match`: default `False`" in hover(editor, dag, "    S3Key")
    assert hover(editor, dag, "bash_comm") == "`bash_command` of `BashOperator`: required, templated"


def test_the_graph_answers(editor, dag):
    editor.type(dag, GRAPH)
    editor.diagnostics(dag)
    assert complete(editor, dag, "{{ params.").keys() == {"region"}
    assert "logical_date" in complete(editor, dag, "echo {{ ")
    assert "T04:30:00+00:00" in hover(editor, dag, '"30 4')
    assert "T04:30:00+00:00" in hover(editor, dag, "sched")
    [task] = editor.ask("textDocument/definition", types.DefinitionParams(**editor.at(dag, '"get.pa')))
    assert task.range.start == types.Position(5, 12)
    [file] = editor.ask("textDocument/definition", types.DefinitionParams(**editor.at(dag, '"run.')))
    assert file.uri == (dag.parent / "run.sh").as_uri()
    document = types.TextDocumentIdentifier(dag.as_uri())
    [outline] = editor.ask("textDocument/documentSymbol", types.DocumentSymbolParams(document))
    assert [one.name for one in outline.children] == ["get", "load"]
    assert [one.name for one in outline.children[0].children] == ["get.part_a", "get.part_b"]
    page = take_fix(editor, dag, outline, "Open the DAG's page")
    assert "part_b" in Path(to_fs_path(page)).read_text()
    editor.type(dag, GRAPH + "def pull(ti):\n    ti.xcom_pull(task_ids='get.")
    editor.diagnostics(dag, "syntax-error")
    assert complete(editor, dag, "task_ids='get.").keys() == {"get.part_a", "get.part_b", "load"}
