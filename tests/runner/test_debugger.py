import shutil
from pathlib import Path

import pytest

from terminals import on_terminal

SAMPLE = Path(__file__).parent / "samples/debugger/dag.py"
FAILING = """
    import json

    from airflow.sdk import DAG, Variable, task

    with DAG("failing"):

        @task
        def parse():
            token = Variable.get("api_token")
            text = "{"
            return json.loads(text)

        @task
        def step(number):
            import pdb; pdb.set_trace()
            return number

        parse() >> step.override(task_id="never")(0)
        step(1), step(2)
"""


@pytest.fixture(params=["native", "generic"])
def path(request):
    """Flags and variables."""
    if request.param == "native":
        return [], {}
    python, env = map(request.getfixturevalue, ("airflow_python", "airflow_env"))
    return ["--no-native", "--python", python], env


pytestmark = pytest.mark.airflow


def test_breakpoint_stops_on_a_terminal(tmp_path, path, tasks_of):
    shutil.copy(SAMPLE, tmp_path)
    status, shown = on_terminal(tmp_path, ["run", "dag.py", *path[0]], ["p x", "c"], path[1])
    assert status == 0 and "(Pdb) p x\n41\n" in shown
    assert tasks_of()["look"]["xcom"] == {"return_value": 42}


def test_pdb_opens_at_the_failure_and_tasks_take_turns(project, path):
    folder = project({"dag.py": FAILING})
    env = {**path[1], "AIRFLOW_VAR_API_TOKEN": "fake-token-value"}
    flags = ["--task", "parse", "--pdb", *path[0]]
    status, shown = on_terminal(folder, ["run", "dag.py", *flags], ["p text, token", "q"], env)
    assert status == 1 and "JSONDecodeError" in shown and "('{', '***')" in shown
    if not path[0]:
        # Stepping out of the function continues the task.
        commands = ["p number * 111", "n", "n"] * 2
        status, shown = on_terminal(
            folder, ["run", "dag.py", "--task", "step", "--task", "step__1"], commands
        )
        assert status == 0 and "\n111\n" in shown and "\n222\n" in shown


def test_without_a_terminal(tmp_path, leoflow):
    shutil.copy(SAMPLE, tmp_path)
    assert "breakpoint() needs a terminal" in leoflow("run", "dag.py").stdout
    assert leoflow("run", "dag.py", env={"PYTHONBREAKPOINT": "0"}).status == 0
    assert "--pdb needs a terminal" in leoflow("run", "dag.py", "--pdb").stderr
