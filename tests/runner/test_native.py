"""The native path ends as the generic one does, and is taken only where it can."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from leoflow_artifact.model import Schedule
from leoflow_runner.engines.dispatch import plain_interval

CASES = Path(__file__).parent / "native/cases.py"
PLAIN = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, task

    with DAG("plain"):
        task(lambda text: text.upper(), task_id="shout")(BashOperator(task_id="say", bash_command="echo hi").output)
"""


class Echo(BaseHTTPRequestHandler):
    def status(self, body, headers):
        if self.path.startswith("/late/"):
            # Missing the first time, which also makes the file that a sensor waits for.
            file = self.server.folder / self.path[1:]
            status = 200 if file.exists() else 404
            file.touch()
            return status
        if self.path.startswith("/strict"):
            query = body or self.path.partition("?")[2]
            login, _, *own = headers
            is_right = [query, login, own] == ["q=a+b&q=True", "Basic bWU6cGFzcyB3b3Jk", ["2025-03-01", "1"]]
            return 200 if is_right else 400
        return int(self.path.partition("status/")[2] or 200)

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        headers = [self.headers.get(name) for name in ("Authorization", "Content-Type", "X-Own", "X-Extra")]
        self.send_response(self.status(body, headers))
        self.end_headers()
        self.wfile.write(
            json.dumps({"method": self.command, "path": self.path, "body": body, "headers": headers}).encode()
        )

    do_GET = do_POST = do_PUT = do_HEAD = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def environment(tmp_path):
    folder = tmp_path / "files"
    for name in ("late", "empty", "full/deep"):
        (folder / name).mkdir(parents=True)
    (folder / "full/deep/leaf").touch()
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        server.folder = folder
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {
            "REGION": "eu",
            "AIRFLOW_VAR_TEAM": "ops",
            "AIRFLOW_VAR_ZONE": '{"name": "west"}',
            "AIRFLOW_CONN_API": f"http://me:pass%20word@127.0.0.1:{server.server_port}?X-Extra=1",
            "AIRFLOW_CONN_FS_DEFAULT": f"fs://?path={folder}",
            "AIRFLOW_CONN_DB": "postgresql://us%40er:p%2Fw@DB.example:5432/sales?mode=fast&empty=",
            "AIRFLOW_CONN_JSON": '{"conn_type": "a-b", "host": "h", "port": "1", "extra": {"k": [1]}}',
            "AIRFLOW_CONN_NESTED": "http://https://user@api.example/v1",
        }
        server.shutdown()


@pytest.mark.parametrize("arguments", [["cases"], ["cases", "--dry-run"], ["as_objects"], ["foreign_xcom"]])
def test_both_paths_end_alike(run, environment, arguments, tmp_path):
    flags = ["--date", "2025-03-01T04:30:00+01:00", "--conf", '{"size": 2}', "--dag", *arguments]
    finished = []
    for native in (True, False):
        finished.append(run(CASES, *flags, env=environment, native=native))
        for file in tmp_path.glob("files/late/*"):
            file.unlink()
    assert all(one.stdout for one in finished), [one.stderr for one in finished]
    mixed, generic = (json.loads(one.stdout.replace(one.json["run_id"], "RUN"))["tasks"] for one in finished)
    if arguments == ["cases"]:
        assert mixed["http_sensor_reschedule"]["reschedules"] == 1
        assert generic["http_sensor_reschedule"]["reschedules"] == 1
        assert {mixed[f"http_sensor_{name}"]["state"] for name in ("query", "form", "deferred")} == {
            "success"
        }
    for tasks in (mixed, generic):
        for task in tasks.values():
            # The number of pokes follows the machine's speed.
            del task["reschedules"]
            error = task.get("error", "")
            task["error"] = "timeout" if error.startswith("AirflowSensorTimeout") else bool(error)
            if "rendered" in task:
                task["rendered"] = {name: value for name, value in task["rendered"].items() if value}
    paths = {task_id: task.pop("path") for task_id, task in mixed.items()}
    assert {task.pop("path") for task in generic.values()} == {"generic"}
    assert [
        f"{name}: {task} != {generic[name]}" for name, task in mixed.items() if task != generic[name]
    ] == []
    assert [name for name, path in paths.items() if (path == "generic") != name.startswith("generic_")] == []
    assert all(task["state"] == "success" for name, task in mixed.items() if name.startswith("generic_"))


def test_a_plain_dag_needs_no_environment(project, leoflow):
    root = project({"dag.py": PLAIN})
    finished = leoflow("run", "dag.py", "--format", "json", env={"LEOFLOW_CACHE_DIR": str(root / "cache")})
    assert finished.json["tasks"]["shout"]["xcom"] == {"return_value": "HI"}
    assert not (root / "cache/environments").exists()
    assert "leoflow: native path, since " in leoflow("logs", "--task", "say").stdout


def test_changed_source_is_refused_without_airflow(project, leoflow):
    project({"dag.py": PLAIN})
    leoflow("compile", "dag.py", "-o", "plain.json")
    project({"dag.py": PLAIN.replace("echo hi", "echo ho")})
    finished = leoflow("run", "plain.json")
    assert finished.status == 1
    assert 'args.bash_command of `say`: "echo hi" in the artifact, "echo ho" in the source' in finished.stderr


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"dag.py": PLAIN + "    import tenacity\n"}, "its file imports `tenacity`"),
        (
            {"leoflow.yaml": "dependencies: [sqlalchemy]"},
            "it may need sqlalchemy, which the project declares",
        ),
    ],
)
def test_the_log_says_why_a_task_went_generic(project, leoflow, run, change, reason):
    project({"dag.py": PLAIN, **change})
    assert run("dag.py", native=True).status == 0
    assert f"leoflow: generic path, since {reason}" in leoflow("logs", "--task", "shout").stdout


@pytest.mark.parametrize(
    ("date", "start", "end"),
    [("03-02T06:00:00", "03-01T06", "03-02T06"), ("03-02T05:59:59.900000", "02-28T06", "03-01T06")],
)
def test_a_cron_interval_is_the_last_whole_one(date, start, end):
    schedule = Schedule("cron", "0 6 * * *", timezone="UTC", data_intervals=True)
    assert plain_interval(schedule, f"2025-{date}+00:00") == [
        f"2025-{one}:00:00+00:00" for one in (start, end)
    ]
