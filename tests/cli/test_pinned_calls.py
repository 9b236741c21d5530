"""What `diff`, `run` and `verify` make of a pinned call."""

SOURCE = """
    import subprocess

    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG

    with DAG("regions"):
        for line in subprocess.check_output(["echo", "eu:real"], text=True).split():
            region, word = line.split(":")
            BashOperator(task_id=region, bash_command=f"echo {word} > $OUT")
"""
CONFIG = "compile: {{calls: {{subprocess.check_output: '{}'}}}}"


def test_a_task_gets_the_real_result_and_a_stale_pin_is_named(project, leoflow, airflow_python, airflow_env):
    root = project({"leoflow.yaml": CONFIG.format("eu:pinned"), "regions.py": SOURCE})
    env = {**airflow_env, "OUT": str(root / "out.txt")}
    assert leoflow("compile", "regions.py", "-o", "before", cwd=root).status == 0
    finished = leoflow("run", "regions.py", "--python", airflow_python, cwd=root, env=env)
    assert finished.status == 0, finished
    assert (root / "out.txt").read_text() == "real\n"

    (root / "leoflow.yaml").write_text(CONFIG.format("us:pinned"))
    assert "assumes" in leoflow("diff", "before", "regions.py", cwd=root).stdout
    for command in ("run", "verify"):
        finished = leoflow(command, "regions.py", "--python", airflow_python, cwd=root, env=env)
        assert finished.status != 0
        assert "the pin of `subprocess.check_output`" in finished.stdout + finished.stderr
