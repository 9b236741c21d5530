"""Every edit is shown or named, and comments and layout are neither. Two compilations serve all cases."""

import io
import shutil
from pathlib import Path

import pytest

from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.diff import text_view
from leoflow_compiler.tools.diff.compare import compare
from leoflow_compiler.tools.diff.outline import sections, verdict
from leoflow_compiler.tools.diff.sides import compile_side

INPUTS = Path(__file__).parent / "inputs"
# For each project in tests/fingerprints/unseen_changes: the file, the edit, and what the diff must hold.
SHOWN = {
    "cb_factory": ("d.py", "staging", "live", "+     ch = 'live'"),
    "closure_dagparam": ("d.py", "staging", "live", "+     table = 'live'"),
    "closure_sql": ("q.sql", " where old", "", "where old"),
    "cond_const": ("d.py", "PROD = False", "PROD = True", "+     T = 'production'"),
    "custom_tmpl": ("q.sql", "staging", "live", "+     select live"),
    "jinja_include": ("inc.sh", "staging", "live", "+     echo live"),
    "jinja_text": ("q.sql", " where cancelled", "", "where cancelled"),
    "k8s_after": ("d.py", "etl:1", "etl:2", "etl:2"),
    "pandas_csv": ("t.csv", "staging", "live", "+     live"),
}
HEAD = "import os\nfrom airflow.sdk import DAG, task\nPROD = os.getenv('STAGE') == 'prod'\n"
READS_YAML = (
    "import yaml\ndag = DAG('ID', **yaml.safe_load(open(os.path.dirname(__file__) + '/c.yaml'))['dev'])"
)
# The rest of a DAG file, other files, and where an edit must be named. «old|new» is what differs.
NAMED = {
    "branch": ("dag = DAG('ID', schedule='0 «6|7» * * *' if PROD else None)", {}, ("d.py", 4)),
    "beside_a_change": ("dag = DAG('ID', tags=['«a|b»'], schedule='0 «6|7» * * *' if PROD else None)", {}, ("d.py", 4)),
    "table": ("S = {True: '@«daily|hourly»', False: None}\ndag = DAG('ID', schedule=S[bool(PROD)], tags=['«a|b»'])", {}, ("d.py", 4)),
    "no_literal": ("dag = DAG('ID', tags=['«a|b»'])\nx = 1\nif PROD:\n    other = DAG('ID2', catchup=«True|False»)", {}, ("d.py", 7)),
    "only_in_production": ("if PROD:\n    dag = DAG('ID', schedule='@«daily|hourly»')", {}, ("d.py", 5)),
    "chosen": ("dag = DAG('ID', schedule='@«daily|hourly»') if PROD else None", {}, ("d.py", 4)),
    "unreached": ("import lib\ndag = DAG('ID')", {"lib.py": "x = 1\ndef f(): return «1|2»"}, ("lib.py", 2)),
    "not_imported": ("dag = DAG('ID')\nif PROD:\n    import live_settings", {"live_settings.py": "x = «1|2»"}, ("live_settings.py", 1)),
    "not_read": ("dag = DAG('ID')\nif PROD:\n    open('live.cfg')", {"live.cfg": "a\n«b|c»"}, ("live.cfg", 2)),
    "same_values": ("dag = DAG('ID', max_active_runs=«1|3», max_active_tasks=«1|3» if PROD else 9)", {}, ("d.py", 4)),
    "same_values_in_a_table": ("dag = DAG('ID', max_active_runs={True: «1|3», False: «1|3»}[bool(PROD)])", {}, ("d.py", 4)),
    "new_branch": ("dag = DAG('ID'«|, max_active_runs=3 if PROD else 3»)", {}, ("d.py", 4)),
    "same_values_in_data": (READS_YAML, {"c.yaml": "dev: {max_active_runs: «1|3»}\nx: 0\nprod: {max_active_runs: «1|3»}"}, ("c.yaml", 3)),
    "data_change": (READS_YAML, {"c.yaml": "«|# why\n»dev:\n  max_active_runs: «1|3»\n«|  catchup: true\n»"}, None),
    "taken_branch": ("dag = DAG('ID', catchup=«True|False») if not PROD else None", {}, None),
    "new_argument": ("dag = DAG('ID', «tags=['a']|max_active_runs=2, catchup=True»)", {}, None),
    "named_folder": ("dag = DAG('ID')\nif PROD:\n    os.listdir('live_parts')", {"live_parts/a": "«b|c»"}, ("a", 1)),
    "plain_change": ("dag = DAG('ID', tags=['«a|b»'], max_active_runs=«1|2»)", {}, None),
    "body": ("with DAG('ID'):\n    @task\n    def a(x=0):\n        if x: return «x|-x»\n    a()", {}, None),
    "layout": ("«|'Says.'»\nimport «re, json|json, re»\ndag = DAG(«'ID'|\n  \"ID\",  # why\n»)«|\r»\n", {}, None),
    "yaml_comment": (
        "import yaml\ndag = DAG('ID', **yaml.safe_load(open(os.path.dirname(__file__) + '/c.yaml')))",
        {"c.yaml": "«|# why\n»tags: «[a]|\n  - a»\n"}, None,
    ),
}  # fmt: skip


def one_side(text, side):
    head, *rest = text.split("«")
    return head + "".join(part.split("»")[0].split("|")[side] + part.split("»")[1] for part in rest)


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    sides = []
    for side in (0, 1):
        root = tmp_path_factory.mktemp("side")
        shutil.copytree(INPUTS.parents[2] / "fingerprints/unseen_changes", root, dirs_exist_ok=True)
        shutil.copytree(INPUTS / "new-helper", root / "new-helper")
        for name, (source, files, _) in NAMED.items():
            (root / name).mkdir()
            for path, text in {"d.py": HEAD + source.replace("ID", name), **files}.items():
                (root / name / path).parent.mkdir(exist_ok=True)
                (root / name / path).write_text(one_side(text, side))
        if side:
            shutil.copy(root / "new-helper/after.txt", root / "new-helper/dags/d.py")
            for name, (path, old, new, _) in SHOWN.items():
                file = root / name / "dags" / path
                file.write_text(file.read_text().replace(old, new))
        sides.append(compile_side([str(root)], Options(), anchor=str(root)))
        assert sides[-1].errors == []
    return compare(*sides)


def text_of(diff, dag_id):
    return "\n".join(line for one in sections(diff) if dag_id in one.dag_ids for line in one.lines)


@pytest.mark.parametrize("name", SHOWN)
def test_an_edit_is_shown_with_its_cause(diff, name):
    assert SHOWN[name][3] in text_of(diff, name)


def test_helpers_that_come_and_go_are_shown(diff):
    lines = text_of(diff, "orders").splitlines()
    assert "+         return 'drop table orders'" in lines
    assert "-         return 'delete from orders where cancelled'" in lines


@pytest.mark.parametrize("name", NAMED)
def test_what_was_not_traced_is_named(diff, name):
    named = [one for one in diff.untraced if name in Path(one.file).parent.parts]
    places = [(Path(one.file).name, line) for one in named for line in one.lines]
    assert places == list(filter(None, [NAMED[name][2]]))


def test_comments_and_layout_are_no_change(diff):
    assert not diff.pairs.keys() & {"layout", "yaml_comment"}


def test_a_named_file_rules_out_no_changes(diff):
    only_edits = type(diff)([], {}, code_compared=True, edits=diff.edits)
    assert only_edits.may_differ
    assert verdict(only_edits).startswith("No change was traced to a DAG, but ")
    text_view.write(only_edits, stream := io.StringIO())
    assert "branch/d.py, line 4 (used by branch)\n" in stream.getvalue()
