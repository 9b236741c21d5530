"""What git ignores may be secret, however it is used. The shape may follow from it, and no output shows it."""

import json
import subprocess

from sources import dag_source

TASK = "from airflow.providers.standard.operators.bash import BashOperator as Bash\nimport jinja2, os\n"
LOCAL = """
    NAME = "MARK_name"
    TABLES = ["orders"]

    def password(default="MARK_default"):
        return f"MARK_returned {default}"
"""
COMMANDS = {
    "constant": ("import local", "local.NAME"),
    "returned": ("import local", "local.password()"),
    "template": ("", "'local.sh'"),
    "rendered": (
        "loader = jinja2.FileSystemLoader(os.path.dirname(__file__))",
        "jinja2.Environment(loader=loader).get_template('local.sh').render()",
    ),
    "caught": ("try: int(os.environ['KEY'])\nexcept ValueError as error: said = f'{error}'", "said"),
}


def test_no_output_shows_an_ignored_file(project, leoflow, tmp_path_factory):
    files = {".gitignore": "local*\n", "leoflow.yaml": "compile: {env_file: .env}", ".env": "KEY=MARK_pin"}
    files |= {"local.py": LOCAL, "local.sh": "echo MARK_script"}
    files |= {"local_cut.py": "PW = 'MARK_cut", "local_wrong.py": "PW = 'MARK_wrong' + absent"}
    for name, (top, command) in COMMANDS.items():
        task = f"Bash(task_id='t', bash_command={command})"
        files[f"{name}.py"] = f"from airflow.sdk import DAG\n{TASK}{top}\nwith DAG({name!r}): {task}"
    files["shape.py"] = "import local\nfrom airflow.sdk import DAG\ndag = DAG(local.TABLES[0])"
    files |= {f"{name}.py": dag_source(name, top=f"import local_{name}") for name in ("cut", "wrong")}
    root, cache = project(files), tmp_path_factory.mktemp("cache")
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)

    finished = leoflow("compile", ".", env={"LEOFLOW_CACHE_DIR": str(cache)})

    written = [
        path.read_bytes()
        for folder in (root / "build", cache)
        for path in folder.rglob("*")
        if path.is_file()
    ]
    assert [
        text for text in [*written, (finished.stdout + finished.stderr).encode()] if b"MARK" in text
    ] == []
    for name in COMMANDS:
        [task] = json.loads((root / "build" / name / "dag.json").read_text())["tasks"]
        assert list(task["args"]["bash_command"]) == ["$runtime"]
    assert list(json.loads((root / "build/orders/dag.json").read_text())["assumes"]["files"]) == ["local.py"]
    assert "local_cut.py:1" in finished.stdout + finished.stderr
