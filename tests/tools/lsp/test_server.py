"""One server, driven by a real client. Each test has a project of its own."""

import time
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


def test_a_finding_in_unsaved_text_has_its_place_explanation_and_fix(editor, dag):
    right = SOUND.replace('"true"', '"😀é\u2028", retries=1').replace("\n", "\r\n")
    editor.type(dag, right.replace("retries", "retrys"))
    [found] = editor.diagnostics(dag, "unknown-argument")
    assert found.range.start == editor.at(dag, '\u2028", ')["position"]
    assert "**unknown-argument**\n\n" in editor.hover(dag, "retr")
    editor.take_fix(dag, found, "Change to `retries`")
    assert editor.texts[dag] == right
    editor.diagnostics(dag)
    assert dag.read_text() == SOUND


@pytest.mark.parametrize(
    ("before", "marked", "after"),
    [
        ("f(a=", '"one" b', ")"),
        ("y = ", "(", "1,"),
        ("", "return 3", ""),
        ("f(é=1, ", "é=2", ")"),
        ("y = ", "“", "a”"),
    ],
)
def test_a_syntax_error_is_placed_by_the_unsaved_text(editor, dag, before, marked, after):
    before = f'x = "😀é"; {before}'
    # The saved line is longer in one case and shorter in the other.
    for head in (HEAD, HEAD + "\n\n"):
        editor.type(dag, head + before + marked + after + "\n")
        [found] = editor.diagnostics(dag, "syntax-error")
        assert found.range.start == editor.at(dag, before)["position"]
        assert found.range.end == editor.at(dag, before + marked)["position"]


def test_a_fix_that_overlapping_findings_share_is_offered_once(editor, dag):
    editor.type(dag, SOUND.replace("bash_command", "bash_comand"))
    first, _ = editor.diagnostics(dag, "missing-argument", "unknown-argument")
    titles = [action.title for action in editor.actions(dag, first)]
    assert titles.count("Change to `bash_command`") == 1


def test_a_name_in_a_template_is_fixed(editor, dag):
    editor.type(dag, SOUND.replace("true", "echo {{ ds_nodsh }}"))
    [found] = editor.diagnostics(dag, "template-invalid")
    editor.take_fix(dag, found, "Change")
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
    [found] = editor.diagnostics(root / "run.sh", "template-invalid")
    editor.take_fix(root / "run.sh", found, "Change")
    assert editor.texts[root / "run.sh"] == "echo {{ ds }}\n"
    editor.diagnostics(root / "dag.py")
    editor.type(root / "leoflow.yaml", "conectors: []  # conectors\n")
    [found] = editor.diagnostics(root / "leoflow.yaml", "invalid-config")
    editor.take_fix(root / "leoflow.yaml", found, "Change")
    assert editor.texts[root / "leoflow.yaml"] == "connectors: []  # conectors\n"
    editor.diagnostics(root / "leoflow.yaml")


def test_it_outlives_bad_code_and_never_goes_back_a_version(editor, dag):
    editor.type(dag, SOUND + "BashOperator(")
    editor.diagnostics(dag, "syntax-error")
    editor.type(dag, SOUND + "import os\nos._exit(1)\n")
    editor.diagnostics(dag, "load-error")
    editor.type(dag, SOUND + "while True: pass\n")
    # No message tells that the loop is running. If it isn't yet, the test only proves less.
    time.sleep(0.3)
    assert "bash_command" in editor.hover(dag, "    Bash")
    editor.type(dag, SOUND)
    editor.diagnostics(dag)
    versions = [one.version for one in editor.history if one.uri == dag.as_uri()]
    assert versions == sorted(versions)
    assert 3 not in versions


def test_an_edit_is_checked_while_another_file_never_ends(editor, project):
    root = project(
        {"leoflow.yaml": "limits: {seconds: 600}", "dag.py": SOUND, "loop.py": SOUND + "while True: pass"}
    )
    editor.type(root / "dag.py", SOUND)
    editor.diagnostics(root / "dag.py")
    time.sleep(0.7)
    editor.type(root / "dag.py", SOUND.replace("task_id", "retrys=1, task_id"))
    editor.diagnostics(root / "dag.py", "unknown-argument")
    editor.type(root / "loop.py", SOUND)
    editor.diagnostics(root / "loop.py", "duplicate-dag-id")


def test_files_keep_the_names_that_the_editor_has_for_them(editor, project):
    files = {"leoflow.yaml": "", "dags/closed.py": HEAD + "1 / 0", "shared/orders.txt": SOUND}
    root = project({f"real é/{name}": text for name, text in files.items()})
    (root / "real é/dags/dag.py").symlink_to("../shared/orders.txt")
    link = root / "my 100% #link"
    link.symlink_to("real é")
    dag = link / "dags/dag.py"
    editor.type(dag, "from airflow.providers.http.operators.http import HttpOperator\n" + SOUND)
    [found] = editor.diagnostics(dag, "undeclared-provider")
    editor.diagnostics(link / "dags/closed.py", "load-error")
    editor.take_fix(dag, found, "Declare")
    assert editor.texts[link / "leoflow.yaml"] == "connectors: [http]\n"
    editor.diagnostics(dag)
    document = types.TextDocumentIdentifier(dag.as_uri())
    [outline] = editor.ask("textDocument/documentSymbol", types.DocumentSymbolParams(document))
    assert outline.children[0].range.start.line == 4
    editor.type(root / "real é/dags/closed.py", files["dags/closed.py"])
    editor.diagnostics(root / "real é/dags/closed.py", "load-error")
    editor.diagnostics(link / "dags/closed.py")


RULE = """\
from _limits import MOST
from leoflow_compiler.rules import Rule

def check(built, context):
    for task in built.dag.tasks:
        if task.retries > MOST:
            yield RULE.at(built.tasks[task.task_id].span_of("retries"), "too many", "use fewer")

RULE = Rule("few-retries", "error", "Retries hide failures.", check_dag=check)
"""


def test_a_teams_rule_is_explained_ignored_and_edited(editor, project):
    source = SOUND.replace('"true"', '"true", retries=5')
    files = {"policy/few_retries.py": RULE, "policy/_limits.py": "MOST = 3\n"}
    root = project({"leoflow.yaml": "rules: [policy]", "dag.py": source, **files})
    dag, rule, helper = root / "dag.py", root / "policy/few_retries.py", root / "policy/_limits.py"
    editor.type(dag, source)
    [found] = editor.diagnostics(dag, "few-retries")
    assert "**few-retries**\n\nRetries hide failures." in editor.hover(dag, "retr")
    editor.take_fix(dag, found, "Ignore `few-retries`")
    editor.diagnostics(dag)
    editor.close(dag)
    editor.diagnostics(dag, "few-retries")
    editor.type(helper, "MOST = 5\n")
    editor.diagnostics(dag)
    editor.type(rule, RULE.replace("> MOST", ">= MOST") + "# For each Airflow DAG.\n")
    editor.diagnostics(dag, "few-retries")
    editor.diagnostics(rule)
    editor.type(helper, "\nMOST = (\n")
    [failure] = editor.diagnostics(helper, "rule-failed")
    assert failure.range == types.Range(types.Position(1, 0), types.Position(1, 8))
    editor.diagnostics(dag)


def test_a_provider_and_a_pin_are_added_to_the_settings(editor, dag):
    source = "from airflow.providers.http.operators.http import HttpOperator\n" + SOUND
    editor.type(dag, source.replace('"orders"', '"a" + Variable.get("team")'))
    provider, pin = editor.diagnostics(dag, "undeclared-provider", "runtime-shape")
    editor.take_fix(dag, provider, "Declare `http`")
    editor.diagnostics(dag, "runtime-shape")
    editor.take_fix(dag, pin, "Add a pin")
    editor.diagnostics(dag)
    expected = "# Ours.\nconnectors: [http]\ncompile:\n  variables:\n    team: '...'\n"
    assert editor.texts[dag.parent / "leoflow.yaml"] == expected


def test_a_package_file_that_changed_unreported_is_noticed(editor, project):
    source = "from airflow.providers.http.operators.http import HttpOperator\n" + SOUND
    root = project({"leoflow.yaml": "requirements: needs.txt", "needs.txt": "", "dag.py": source})
    editor.type(root / "dag.py", source + "# One.")
    editor.diagnostics(root / "dag.py", "undeclared-provider")
    project({"needs.txt": "apache-airflow-providers-http"})
    # It is the saved text, so a result from the earlier look would outlast the edit if it were cached.
    editor.type(root / "dag.py", source)
    editor.diagnostics(root / "dag.py")


def test_a_rule_is_ignored(editor, dag):
    editor.type(dag, SOUND.replace('"orders"', '"orders",\n  default_args={"retrie": 1}'))
    [found] = editor.diagnostics(dag, "ignored-default-arg")
    editor.take_fix(dag, found, "Ignore")
    editor.diagnostics(dag)
    assert "# leoflow: ignore[ignored-default-arg]\nwith DAG" in editor.texts[dag]


def test_unsaved_text_is_rewritten_for_airflow_3(editor, dag):
    editor.type(dag, SOUND.replace('"orders"', '"orders", schedule_interval=None'))
    [found] = editor.diagnostics(dag, "airflow2-removed")
    editor.take_fix(dag, found, "Rewrite")
    assert editor.texts[dag] == SOUND.replace('"orders"', '"orders", schedule=None')
    assert dag.read_text() == SOUND


def test_the_catalog_completes_half_typed_code(editor, dag):
    editor.type(dag, SOUND + "    S3KeyS")
    [edit] = editor.complete(dag, "S3KeyS")["S3KeySensor"].additional_text_edits
    text = edited(editor.texts[dag], edit)
    assert text.startswith(HEAD + "from airflow.providers.amazon.aws.sensors.s3 import S3KeySensor\n")
    editor.type(dag, text + "ensor(task_id='a,(', ")
    items = editor.complete(dag, "'a,(', ")
    assert items["bucket_key="].detail == "required, templated"
    assert {"poke_interval=", "retries="} <= items.keys()
    assert "task_id=" not in items
    assert "- `wildcard_match`: default `False`" in editor.hover(dag, "    S3Key")
    assert editor.hover(dag, "bash_comm") == "`bash_command` of `BashOperator`: required, templated"


def test_the_graph_answers(editor, dag):
    editor.type(dag, GRAPH)
    editor.diagnostics(dag)
    assert editor.complete(dag, "{{ params.").keys() == {"region"}
    assert "logical_date" in editor.complete(dag, "echo {{ ")
    assert "T04:30:00+00:00" in editor.hover(dag, '"30 4')
    assert "T04:30:00+00:00" in editor.hover(dag, "sched")
    [task] = editor.ask("textDocument/definition", types.DefinitionParams(**editor.at(dag, '"get.pa')))
    assert task.range.start == types.Position(5, 12)
    [file] = editor.ask("textDocument/definition", types.DefinitionParams(**editor.at(dag, '"run.')))
    assert file.uri == (dag.parent / "run.sh").as_uri()
    document = types.TextDocumentIdentifier(dag.as_uri())
    [outline] = editor.ask("textDocument/documentSymbol", types.DocumentSymbolParams(document))
    assert [one.name for one in outline.children] == ["get", "load"]
    assert [one.name for one in outline.children[0].children] == ["get.part_a", "get.part_b"]
    page = editor.take_fix(dag, outline, "Open the DAG's page")
    assert "part_b" in Path(to_fs_path(page)).read_text()
    editor.type(dag, GRAPH + "def pull(ti):\n    ti.xcom_pull(task_ids='get.")
    editor.diagnostics(dag, "syntax-error")
    assert editor.complete(dag, "task_ids='get.").keys() == {"get.part_a", "get.part_b", "load"}


def test_an_unsaved_subclass_is_completed(editor, project):
    root = project({"leoflow.yaml": "", "dags/dag.py": SOUND, "plugins/ours.py": ""})
    dag = root / "dags/dag.py"
    editor.type(root / "plugins/ours.py", HEAD + "class Ours(BashOperator):\n    template_fields = ['cwd']\n")
    editor.type(dag, "import ours as o\n" + SOUND + "    o.Ours(")
    assert editor.complete(dag, "o.Ours(")["cwd="].detail == "default None, templated"
    assert editor.hover(dag, "o.Ou").startswith("`Ours`, from `plugins/ours.py`.")
