"""Old source, new source, and what is told. Each case is a DAG of its own, so two compilations serve all."""

import textwrap

import pytest

from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.diff.compare import compare
from leoflow_compiler.tools.diff.outline import sections
from leoflow_compiler.tools.diff.sides import Side, compile_side

HEAD = """\
from datetime import timedelta
from airflow.sdk import DAG, BaseOperator, Label, TaskGroup, task, task_group
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
def sh(name, command=None, **more): return BashOperator(task_id=name, bash_command=command or name, **more)
def empty(name): return EmptyOperator(task_id=name)
"""
# In a source, «old|new» is what differs. A case may have other files too.
CASES = {
    "field": ("sh('a', retries=«1|2», retry_delay=timedelta(minutes=«5|90»))", ["~ task a: retries: 1 → 2", "~ task a: retry_delay: timedelta(minutes=5) → timedelta(hours=1, minutes=30)"]),
    "nested_value": ("sh('a', env={'A': '1', 'B': «'2'|'3'»})", ["~ task a: env['B']: '2' → '3'"]),
    "order_of_keys": ("sh('a', env=«{'A': '', 'B': ''}|{'B': '', 'A': ''}»)", ["~ task a: env: order A, B → B, A"]),
    "one_is_not_true": ("PythonOperator(task_id='a', python_callable=print, op_args=[«1|True»])", ["~ task a: op_args: [1] → [True]"]),
    "added": ("sh('a')« | >> sh('b', retries=1)»", ["+ task b (BashOperator)", "+     bash_command: 'b'", "+     retries: 1", "+ edge a → b"]),
    "edge_and_label": ("a, b, c = map(sh, 'abc')\na >> «b|Label('ok') >> c»", ["- edge a → b", "+ edge a → c", "~ label of a → c: (not set) → 'ok'"]),
    "renamed": (
        "a = sh('«a|z»', 'x')\nsh('b', a.output) >> sh('c', \"{{ ti.xcom_pull(task_ids='«a|z»') }}\")",
        ["~ task renamed: a → z"],
    ),
    "renamed_and_tuned": ("sh('«a|z»', 'x', retries=«1|2»)", ["~ task renamed: a → z", "~ task z: retries: 1 → 2"]),
    "renamed_function": ("@task\ndef «get|fetch»(): return 1\n@task\ndef use(x): pass\nuse(«get|fetch»())", ["~ task renamed: get → fetch"]),
    "other_function_is_no_rename": ("@task\ndef «get|put»(): return «1|2»\n«get|put»()", ["- task get (@task)", "+ task put (@task)", "+     python_callable: other_function_is_no_rename.put", "+ task put: code of put in other_function_is_no_rename/other_function_is_no_rename.py", "+     def put():", "+         return 2"]),
    "lone_empty_is_no_rename": ("empty('«a|b»')", ["- task a (EmptyOperator)", "+ task b (EmptyOperator)"]),
    "empty_in_its_place": ("sh('a') >> empty('«end|done»')", ["~ task renamed: end → done"]),
    "twins_are_no_rename": ("for n in «'ab'|'cd'»: sh(n, 'x')", ["- tasks a, b (BashOperator)", "+ tasks c, d (BashOperator)", "+     bash_command: 'x'"]),
    "renamed_group": ("with TaskGroup('«g|h»') as g:\n    with TaskGroup('in'): empty('a') >> empty('b')\nsh('s') >> Label('go') >> g", ["~ group renamed: g → h"]),
    "same_on_200": ("for n in range(200): sh(f't{n:03}', retries=«1|2»)", ["~ 200 tasks (t000, t001, t002, t003, t004 and 195 more): retries: 1 → 2"]),
    "same_edit_on_200": (
        "for n in range(200): sh(f't{n:03}', f'load {n} «slow|fast»')",
        ["~ 200 tasks (t000, t001, t002, t003, t004 and 195 more): bash_command: 'load 0 slow' → 'load 0 fast'", "      (the same edit in each; shown for the first)"],
    ),
    "added_200": (
        "sh('s') >> [sh(f't{n:03}', pool='p') for n in range(«0|200»)]",
        ["+ 200 tasks (t000, t001, t002, t003, t004 and 195 more) (BashOperator)", "+     pool: 'p'", "+ edges s → t000, t001, t002, t003, t004 and 195 more"],
    ),
    "script": ("sh('a', 'run.sh')", ["~ task a: bash_command (script/run.sh)", "      @@ -1,2 +1,2 @@", "      cd /", "-     ls", "+     pwd"], {"run.sh": "cd /\n«ls|pwd»\n"}),
    "formatting": ("def f(«|  »):\n    «|'Says.'; »return «'x'|(u\"x\")  # why»\nPythonOperator(task_id='a', python_callable=f)", []),
    "sql": (
        "@task\ndef a(): return '''select 1\nfrom t«\nwhere old|»\norder by 1'''\na()",
        ["~ task a: code of a in sql/sql.py", "      @@ -2,4 +2,3 @@", '          return """select 1', "          from t", "-         where old", '          order by 1"""'],
    ),
    "helper_renamed": (
        "def «f|g»(): return 1\n@task\ndef a(): «f|g»()\na()",
        ["~ task a: code of a in helper_renamed/helper_renamed.py", "      @@ -1,2 +1,2 @@", "      def a():", "-         f()", "+         g()",
         "~ task a: code of g in helper_renamed/helper_renamed.py, renamed from f", "      @@ -1,2 +1,2 @@", "-     def f():", "+     def g():", "          return 1"],
    ),
    "secret": (
        "API_TOKEN = ['«k3Jd8sLq0aa|Zx81mmQp7bb»']\n@task\ndef a(): print(API_TOKEN)\na()",
        ["~ task a: value of API_TOKEN in secret/secret.py", "      @@ -1 +1 @@", "-     API_TOKEN = ['***']", "+     API_TOKEN = ['*** (changed)']"],
    ),
    "decorator_is_not_code": ("@task(retries=«1|2»)\ndef a(): pass\na()", ["~ task a: retries: 1 → 2"]),
}  # fmt: skip
# The tasks whose code changed, and the name of what changed in it.
CODE = {
    "body": ("@task\ndef a(): return «1|2»\n@task\ndef b(): return 1\na(), b()", {("a", "a")}),
    "lambdas": ("PythonOperator(task_id='a', python_callable=lambda: «1|2»)\nPythonOperator(task_id='b', python_callable=lambda: 1)", {("a", "<lambda>")}),
    "lambdas_swapped": ("PythonOperator(task_id='a', python_callable=lambda: «1|2»)\nPythonOperator(task_id='b', python_callable=lambda: «2|1»)", {("a", "<lambda>"), ("b", "<lambda>")}),
    "lambda_in_loop": ("for n in 'ab': PythonOperator(task_id=f'x{n}', python_callable=lambda: «1|2»)\nPythonOperator(task_id='c', python_callable=lambda: 3)", {("xa", "<lambda>"), ("xb", "<lambda>")}),
    "named_lambda": ("f = lambda: «1|2»\ng = lambda: 3\nPythonOperator(task_id='a', python_callable=f)\nPythonOperator(task_id='b', python_callable=g)", {("a", "<lambda>")}),
    "other_lambda_added": ("sh('a', on_failure_callback=lambda c: 1)\n«|h = lambda: 2»", set()),
    "nested": ("def make():\n    n = «1|2»\n    @task\n    def a(): return n\n    @task\n    def b(n=0): return n\n    a(), b()\nmake()", {("a", "n")}),
    "closure": ("def make(n):\n    def run(): return n\n    return run\nPythonOperator(task_id='a', python_callable=make(«1|2»))\nPythonOperator(task_id='b', python_callable=make(1))", {("a", "n")}),
    "callback": ("def tell(c): print(«1|2»)\nsh('a', on_failure_callback=[tell]), sh('b')", {("a", "tell")}),
    "constant": ("N = [1]\nN.append(«1|2»)\nM = «1|2»\ndef f(): return N + f()\n@task\ndef a(M=0): return f() + M\na()", {("a", "N")}),
    "helper": (
        "import lib.tools\n@task\ndef a(): return lib.tools.f()\n@task\ndef b(): return lib.tools.g()\n@task\ndef c():\n    from lib.tools import f as h\n    h()\na(), b(), c()",
        {("a", "LIMIT"), ("c", "LIMIT")},
        {"lib/__init__.py": "", "lib/tools.py": "from .base import *\ndef f(): return LIMIT\ndef g(): pass", "lib/base.py": "LIMIT = «1|2»"},
    ),
    "library": ("import «json|pickle» as codec\n@task\ndef a(): codec.dumps(1)\na()", {("a", "codec")}),
    "own_base_class": ("class Base(BaseOperator):\n    def execute(self, context): return «1|2»\nclass Own(Base): pass\nOwn(task_id='a'), sh('b')", {("a", "Base.execute")}),
}  # fmt: skip


def one_side(text, side):
    head, *rest = text.split("«")
    return head + "".join(part.split("»")[0].split("|")[side] + part.split("»")[1] for part in rest)


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    compiled = []
    for side in (0, 1):
        root = tmp_path_factory.mktemp("side")
        for name, (source, _, *more) in (CASES | CODE).items():
            files = {f"{name}.py": f"{HEAD}with DAG({name!r}):\n{textwrap.indent(source, '    ')}\n"}
            for path, text in (files | dict(*more)).items():
                (root / name / path).parent.mkdir(parents=True, exist_ok=True)
                (root / name / path).write_text(one_side(text, side))
        compiled.append(compile_side([str(root)], Options()))
        assert compiled[-1].errors == []
    return compiled


def diff_of(sides, name):
    return compare(
        *(Side({name: side.dags[name]}, side.origins, recipes={name: side.recipes[name]}) for side in sides)
    )


@pytest.mark.parametrize("name", CASES)
def test_what_is_told(sides, name):
    assert [line for section in sections(diff_of(sides, name)) for line in section.lines] == CASES[name][1]


@pytest.mark.parametrize("name", CODE)
def test_whose_code_changed(sides, name):
    changes = diff_of(sides, name).changes
    assert {change.kind for change in changes} <= {"code-changed"}
    assert {(task, change.field[1]) for change in changes for task in change.dags[name]} == CODE[name][1]


def test_a_side_equals_itself(sides):
    assert compare(sides[0], sides[0]).changes == []
