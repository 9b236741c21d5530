"""What `leoflow bundle` writes, and what it refuses."""

import shutil
import subprocess

DAG = """
    import os

    from airflow.sdk import DAG, task

    @task
    def load():
        return open("keys/service.json").read(), open("data/rates.csv").read()

    with DAG("orders"):
        if os.environ.get("TOKEN"):
            load.override(retries=2)()
"""
SECRET = "s3cr3t-t0ken"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def test_the_same_bytes_and_no_secrets(project, leoflow, tmp_path):
    root = tmp_path / "one"
    files = {
        "leoflow.yaml": "requirements: requirements.txt\ncompile: {env_file: dags/pins.txt}\n",
        "requirements.txt": f"--extra-index-url https://me:{SECRET}@index.invalid/simple\npandas==2.2.3\n",
        ".gitignore": "keys/\nlocal.py\n",
        "dags/orders.py": DAG,
        "data/rates.csv": "1\n",
        "plugins/macros.py": "",
        "notes/todo.txt": "",
    }
    for name in (".env", "dags/.env", "dags/pins.txt", "dags/local.py", "keys/service.json", "airflow.cfg"):
        files[name] = f"TOKEN='{SECRET}'\n"
    project({f"one/{name}": text for name, text in files.items()})
    (root / "dags/link.txt").symlink_to("../.env")
    subprocess.run(["git", "init", "--quiet", root], check=True)
    other = shutil.copytree(root, tmp_path / "elsewhere/two", symlinks=True)

    finished = leoflow("bundle", "-o", "out", cwd=root)
    assert finished.status == 0, finished
    assert "Left out keys, since git ignores it. The DAGs seem to need it" in finished.stderr
    assert "AIRFLOW__CORE__PLUGINS_FOLDER=BUNDLE/_leoflow/project/plugins" in finished.stderr
    written = contents(root / "out")
    assert [name for name, data in written.items() if SECRET.encode() in data] == []
    taken = sorted(name.removeprefix("_leoflow/project/") for name in written if "/project/" in name)
    assert taken == ["dags/orders.py", "data/rates.csv", "plugins/macros.py"]
    assert written["requirements.txt"] == b"--extra-index-url https://index.invalid/simple\npandas==2.2.3\n"
    assert written["Dockerfile"].startswith(b"FROM apache/airflow:3.3.")
    assert leoflow("bundle", "-o", tmp_path / "second", cwd=other).status == 0
    assert contents(tmp_path / "second") == written

    assert leoflow("bundle", "-o", "out", "--include", "keys", "--common-providers", cwd=root).status == 0
    again = contents(root / "out")
    assert again.keys() - written.keys() == {"_leoflow/project/keys/service.json"}
    assert b"apache-airflow-providers-google\n" in again["requirements.txt"]

    (root / "out/mine.py").write_text("")
    for folder, reason in [("out", "leoflow didn't write mine.py"), ("notes", "isn't a leoflow bundle")]:
        before = contents(root / folder)
        refused = leoflow("bundle", "-o", folder, cwd=root)
        assert (refused.status, reason in refused.stderr, contents(root / folder)) == (2, True, before)


def test_profiles_and_stale_golden_files(project, leoflow):
    config = "output: golden\nprofiles: {dev: {env: {TOKEN: ''}}, prod: {env: {TOKEN: given}}}\n"
    root = project({"leoflow.yaml": config, "dags/orders.py": DAG})
    assert leoflow("compile").status == 0
    assert "pick one with --profile: dev, prod" in leoflow("bundle", "-o", "out").stderr
    assert leoflow("bundle", "-o", "out", "--profile", "prod").status == 0
    before = contents(root / "out")
    assert before["_leoflow/artifacts/orders/dag.json"] == (root / "golden/prod/orders/dag.json").read_bytes()

    project({"dags/orders.py": DAG.replace("retries=2", "retries=3")})
    stale = leoflow("bundle", "-o", "out", "--profile", "prod")
    assert (stale.status, "stale-artifact" in stale.stdout, contents(root / "out")) == (1, True, before)
