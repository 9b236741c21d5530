"""What is written, for each way of saying it."""

from pathlib import Path

import pytest

GOLDEN = Path(__file__).resolve().parents[3] / "golden"
BASH = "BashOperator(task_id='t', bash_command='ls', {})"
HELPER = {"files": {"helper.py": "def work(a=None): pass"}}

# The case, and what task `t` must hold; None is for a key that it must lack.
TASKS = [
    ("PythonOperator(task_id='t', python_callable=plain, op_args=(1,), op_kwargs={'b': pull()})", {"entrypoint": "dag:plain", "call_args": {"a": 1}, "xcom_input": {"b": ["pull"]}, "depends_on": ["pull"]}),
    ("p = pull(); load.override(task_id='t')([p, p])", {"xcom_input": {"rows": ["pull", "pull"]}, "call_args": None}),
    ("load.override(task_id='t')({'$gt': 1})", {"call_args": {"rows": {"$gt": 1}}}),
    ("load.override(task_id='t')({})", {"call_args": {"rows": {}}}),
    ("load.override(task_id='t')(literal('a.sql'))", {"call_args": {"rows": "a.sql"}}),
    ("PythonOperator(task_id='t', python_callable=plain, templates_dict={'d': '{{ ds }}'})", {"call_args": {"templates_dict": {"d": "{{ ds }}"}}}),
    ("half = functools.partial(plain, 1); PythonOperator(task_id='t', python_callable=half, op_args=[2])", {"entrypoint": "dag:half", "call_args": {"b": 2}}),
    ({"body": "import helper; PythonOperator(task_id='t', python_callable=helper.work)", **HELPER}, {"entrypoint": "helper:work"}),
    ({"body": "from helper import work as w; PythonOperator(task_id='t', python_callable=w)", **HELPER}, {"entrypoint": "dag:w"}),
    ("@task.bash\ndef t(): return 'ls'\nt()", {"type": "python", "entrypoint": "dag:t"}),
    ("os.environ['A'] = '1'; pull.override(task_id='t')()", {"entrypoint": "dag:pull"}),
    ({"dag": "default_args={'on_failure_callback': page}", "body": "pull.override(task_id='t')()"}, {"on_failure_callback": True}),
    ({"dag": "default_args={'on_failure_callback': page}", "body": "EmptyOperator(task_id='t')"}, {"entrypoint": "true", "on_failure_callback": None}),
    ({"body": "BashOperator(task_id='t', bash_command='a.sh')", "files": {"a.sh": "echo {{ ds }}\n"}}, {"entrypoint": "echo {{ ds }}\n"}),
    ({"body": BASH.format("env={'A': '1', 'B': '1'}, append_env=True"), "config": "dag_id: d\ntasks: {t: {env: {B: '2'}}}"}, {"env": {"A": "1", "B": "2"}}),
    (BASH.format("params={'a': 1}, doc_md='x', owner='me', email=[], depends_on_past=False, priority_weight=1"), {"params": {"a": 1}, "retries": None}),
    (BASH.format("email='a@example.com', email_on_failure=False, email_on_retry=False"), {"type": "bash"}),
    (BASH.format("retry_exponential_backoff=3, max_retry_delay=timedelta(hours=1)"), {"retry_exponential_backoff": 3, "max_retry_delay_seconds": 3600}),
    ("Sql(task_id='t', sql='select 1', params={'a': 1}, doc_md='x', do_xcom_push=False)", {"operator_args": {"sql": "select 1", "params": {"a": 1}, "do_xcom_push": False}}),
    ({"dag": "template_searchpath=os.path.dirname(__file__)", "body": "Sql(task_id='t', sql='a.sql')", "files": {"a.sql": "select 1"}}, {"operator_args": {"sql": "select 1"}}),
    ({"body": "from airflow.providers.amazon.aws.operators.batch import BatchOperator as B\nB(task_id='t', job_name='a', job_definition='b', job_queue='c')", "config": "connectors: [aws]"}, {"operator_args": {"job_name": "a", "job_definition": "b", "job_queue": "c"}}),
    ("with TaskGroup('g', prefix_group_id=False) as g: EmptyOperator(task_id='t')\npull() >> g", {"depends_on": ["pull"]}),
    ({"body": BASH.format("retries=0, pool_slots=1"), "config": "defaults: {retries: 3, size: 4, retry_delay_seconds: 9}"}, {"retries": 0, "pool_slots": 1, "retry_delay_seconds": 9}),
    ({"dag": "default_args={'retries': 1}", "body": BASH.format(""), "config": "defaults: {retries: 3, size: 4}"}, {"retries": 1, "pool_slots": 4}),
    ({"body": BASH.format("retries=1"), "config": "dag_id: d\ndefaults: {node_selector: {a: b}}\ntasks: {t: {retries: 0, execution: {service_account: s}}}"}, {"retries": 0, "execution": {"service_account": "s", "node_selector": {"a": "b"}}}),
    ({"body": "if os.environ['STAGE'] == 'prod': EmptyOperator(task_id='t')", "config": "compile: {env: {STAGE: prod}}"}, {"type": "bash"}),
]  # fmt: skip
DAGS = [
    ("", {"image": "", "dag_version": "dev", "schedule": None, "max_active_runs": None, "catchup": None}),
    ("schedule='@daily', catchup=True, start_date=datetime(2025, 1, 1)", {"schedule": "@daily", "catchup": True, "start_date": "2025-01-01T00:00:00+00:00"}),
    ("schedule='@quarterly'", {"schedule": "0 0 1 */3 *"}),
    ("schedule='@once'", {"schedule": "@once"}),
    ("schedule='*/5 1-3,7 ? JAN-jun sun'", {"schedule": "*/5 1-3,7 ? JAN-jun sun"}),
    ("default_args={'start_date': datetime(2025, 2, 1)}", {"start_date": "2025-02-01T00:00:00+00:00"}),
    ("max_active_runs=16, max_active_tasks=4, is_paused_upon_creation=False", {"max_active_runs": 16, "max_active_tasks": 4, "is_paused_upon_creation": False}),
    ("params={'a': Param(type='string'), 'b': None}", {"params": {"a": {"schema": {"type": "string"}}, "b": {"schema": {}, "default": None}}}),
    ("doc_md='x', dag_display_name='D', tags=['b', 'a'], description=os.environ['SECRET']", {"tags": ["a", "b"], "description": None}),
    ({"config": "tags: [a, a]\nconnections: [c, c]"}, {"tags": ["a"], "connections": ["c"]}),
    ({"body": BASH.format("execution_timeout=None"), "config": "defaults: {retries: 1, execution_timeout_seconds: 5}"}, {"default_args": {"retries": 1}}),
]  # fmt: skip


@pytest.fixture(scope="module")
def document(compile_cases, validated):
    dags = [{"dag": case} if isinstance(case, str) else case for case, _ in DAGS]
    results = compile_cases([case for case, _ in TASKS] + dags)

    def numbered(number):
        assert not results[number].failed, results[number].diagnostics
        return validated(results[number].artifacts[0].text)

    return numbered


@pytest.mark.parametrize("number", range(len(TASKS)))
def test_a_task(document, number):
    (task,) = (task for task in document(number)["tasks"] if task["task_id"] == "t")
    assert {key: task.get(key) for key in TASKS[number][1]} == TASKS[number][1]


@pytest.mark.parametrize("number", range(len(DAGS)))
def test_a_dag(document, number):
    dag = document(len(TASKS) + number)
    assert {key: dag.get(key) for key in DAGS[number][1]} == DAGS[number][1]


def test_the_golden_documents_fit_the_schemas(validated):
    documents = [validated(path.read_text()) for path in GOLDEN.glob("control_plane*/expected/*.json")]
    assert {task["type"] for one in documents for task in one["tasks"]} == {
        "python",
        "bash",
        "airflow_operator",
    }
