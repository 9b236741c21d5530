"""The page from source files, through the commands."""

import json
import re
import subprocess

from page_charts import dags_source


def test_diff_shows_code_and_shows_equal_profiles_once(project, leoflow):
    stages = ", ".join(f"{name}: {{env: {{STAGE: {name}}}}}" for name in ("dev", "test", "prod"))
    # Only the old file says that this text is a secret.
    removed = """
        API_TOKEN = "hunter2hunter2"
        BashOperator(task_id="gone", bash_command="login " + API_TOKEN)
    """
    root = project(
        {
            "leoflow.yaml": f"profiles: {{{stages}}}",
            "dags.py": dags_source("1", '0 if os.environ["STAGE"] == "prod" else 0') + removed,
        }
    )
    commit = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm old"
    subprocess.run(commit, shell=True, cwd=root, check=True)
    project({"dags.py": dags_source("2", '3 if os.environ["STAGE"] == "prod" else 0')})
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
