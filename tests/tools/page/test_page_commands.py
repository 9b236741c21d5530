"""The page from source files, through the commands."""

import json
import re
import subprocess

SOURCE = """
    import os
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sdk import DAG, Asset, task

    with DAG("orders", schedule="0 6 * * *"):
        @task(outlets=[Asset("orders")])
        def load():
            return "<b>ROWS</b>"

        load() >> TriggerDagRunOperator(task_id="start", trigger_dag_id="audit", retries=RETRIES)

    with DAG("revenue", schedule=[Asset("orders")]):
        BashOperator(task_id="report", bash_command="report")
"""


def source(rows="1", retries="0"):
    return SOURCE.replace("ROWS", rows).replace("RETRIES", retries)


def test_graph_draws_every_dag_and_their_links(project, leoflow, open_page):
    project({"leoflow.yaml": "", "dags.py": source(), "broken.py": "from airflow.sdk import DAG\nDAG("})
    finished = leoflow("graph", ".", "--format", "html")
    assert finished.status == 1
    tab = open_page(finished.stdout)
    assert "broken.py has errors" in tab.inner_text("#caveats")
    assert tab.locator(".node .name").all_text_contents() == ["load", "start"]
    assert tab.is_hidden("#legend")

    tab.keyboard.press("m")
    assert tab.locator(".edge").count() == 3
    assert tab.locator(".label").all_text_contents() == ["triggers"]
    tab.click(".node.asset")
    assert re.search(r"Upstream\s+orders\s+Downstream\s+revenue", tab.inner_text("#panel"))
    tab.get_by_label("revenue").dblclick()
    assert tab.locator(".node .name").all_text_contents() == ["report"]


def test_diff_shows_code_and_shows_equal_profiles_once(project, leoflow):
    stages = ", ".join(f"{name}: {{env: {{STAGE: {name}}}}}" for name in ("dev", "test", "prod"))
    # Only the old file says that this text is a secret.
    removed = """
        API_TOKEN = "hunter2hunter2"
        BashOperator(task_id="gone", bash_command="login " + API_TOKEN)
    """
    root = project({"leoflow.yaml": f"profiles: {{{stages}}}", "dags.py": source() + removed})
    commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm old"
    subprocess.run(commit, shell=True, cwd=root, check=True)
    project({"dags.py": source("2", '3 if os.environ["STAGE"] == "prod" else 0')})
    finished = leoflow("diff", "--git", "HEAD", "--format", "html")
    assert finished.status == 0, finished.stderr
    assert "hunter2" not in finished.stdout
    assert "login " in finished.stdout

    page = json.loads(re.search(r'type="application/json">(.*)</script>', finished.stdout)[1])
    changes = {}
    for part in page["parts"]:
        for node in part["dags"][0]["nodes"]:
            changes[part["name"], node["id"]] = "".join(page["changes"][index] for index in node["changes"])
    assert re.search(r"\+ +return .<b>2</b>", changes["dev, test", "load"])
    assert changes["dev, test", "start"] == ""
    assert changes["prod", "start"] == "~ retries: 0 → 3"
