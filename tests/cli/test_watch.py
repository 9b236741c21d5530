import subprocess
import sys
import threading

DAG = """
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("orders"):
        BashOperator(task_id="load", bash_command="run.sh")
"""


def test_it_checks_again_after_each_change(project):
    root = project({"dag.py": DAG, "run.sh": "true\n"})
    command = [sys.executable, "-P", "-m", "leoflow_compiler", "check", "--watch"]
    process = subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    guard = threading.Timer(120, process.terminate)
    guard.start()

    def wait_for(words):
        assert any(words in line for line in process.stdout), words

    try:
        wait_for("Watching")
        project({"run.sh": "echo {{ dss }}\n"})
        wait_for("template-invalid")
        project({"leoflow.yaml": "conectors: []\n"})
        wait_for("invalid-config")
        project({"leoflow.yaml": "import_roots: [lib]\nrules: [policy]\n"})
        wait_for("there is no folder")
        wait_for("Watching")
        project({"lib/notes.txt": "", "policy/notes.txt": ""})
        wait_for("template-invalid")
        project({"leoflow.yaml": "connectors: []\n", "new.py": DAG})
        wait_for("duplicate-dag-id")
    finally:
        guard.cancel()
        process.terminate()
        process.communicate()
    assert process.returncode == 130
