import json

FILES = {
    "leoflow.yaml": "",
    "a.yml": """
        key: zqxwvu
        password: jkpfgh
        url: pg://app:mnbvcx@db/shop
        table: zebras
        template: "{{ var.value.key }}"
    """,
    "a.py": """
        import yaml
        from pathlib import Path
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        settings = yaml.safe_load((Path(__file__).parent / "a.yml").read_text())
        with DAG("a"):
            BashOperator(task_id="named", bash_command='test "$TOKEN" = "$(echo uvwxqz | rev)"',
                         env={"TOKEN": settings["key"]}, append_env=True)
            BashOperator(task_id="keyed", bash_command="echo " + settings["password"])
            BashOperator(task_id="url", bash_command="echo " + settings["url"])
            BashOperator(task_id="plain", bash_command="echo " + settings["table"],
                         params={"token": settings["template"], "secret_name": "shop"})
    """,
}
HIDDEN = {"$runtime": "<read from a.yml>"}


def test_a_secret_from_a_data_file_is_a_run_time_value(project, leoflow):
    root = project(FILES)
    assert leoflow("compile").status == 0
    tasks = {task["task_id"]: task for task in json.loads((root / "build/a/dag.json").read_text())["tasks"]}
    assert tasks["named"]["args"]["env"] == {"TOKEN": HIDDEN}
    assert tasks["keyed"]["args"]["bash_command"] == tasks["url"]["args"]["bash_command"] == HIDDEN
    assert tasks["named"]["from_source"]
    assert tasks["plain"]["args"]["bash_command"] == "echo zebras"
    assert not tasks["plain"].get("from_source")


def test_its_task_still_verifies_and_gets_the_value(project, leoflow, airflow_python, airflow_env):
    project(FILES)
    verified = leoflow("verify", "--python", airflow_python, env=airflow_env)
    assert verified.status == 0, verified.stdout
    ran = leoflow("run", "a.py", "--python", airflow_python, env=airflow_env)
    assert ran.status == 0, ran.stdout + ran.stderr


def test_an_exception_that_quotes_a_pin_is_a_run_time_value(project, leoflow):
    source = """
        import os
        from airflow.sdk import DAG

        try:
            int(os.environ["PORT"])
        except ValueError as error:
            dag = DAG("a", doc_md=f"{error} {error.args}")
    """
    root = project({"leoflow.yaml": "compile: {env_file: .env}", ".env": "PORT=hunter2", "a.py": source})
    assert leoflow("compile").status == 0
    artifact = (root / "build/a/dag.json").read_text()
    assert "the exception of int(" in artifact
    assert "hunter2" not in artifact
