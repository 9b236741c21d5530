"""`profiles:` through the commands."""

import json
import subprocess
import sys

REPORT = """
    import os

    from airflow.sdk import DAG

    dag = DAG("report", schedule="0 6 * * *" if os.getenv("STAGE") == "prod" else None, tags=["a"])
"""
PLAIN = """
    from airflow.sdk import DAG

    dag = DAG("plain")
"""
PROFILES = """
    output: golden
    profiles:
      dev: {env: {STAGE: dev}}
      prod: {env: {STAGE: prod}}
"""
FILES = {"dags/report.py": REPORT, "dags/plain.py": PLAIN, "leoflow.yaml": PROFILES}


def stored(root):
    return sorted(str(path.parent.relative_to(root / "golden")) for path in root.glob("golden/**/dag.json"))


def test_golden_files_follow_the_profiles(project, leoflow):
    root = project({**FILES, "leoflow.yaml": PROFILES + "      qa: {env: {STAGE: qa}}\n"})
    assert "in 2 files and 3 profiles: no problems. 6 written" in leoflow("compile").stderr
    assert json.loads((root / "golden/prod/report/dag.json").read_text())["schedule"]["kind"] == "cron"
    assert json.loads((root / "golden/dev/report/dag.json").read_text())["schedule"]["kind"] == "none"

    # As it was written before the project had profiles, and as another project writes.
    plain = (root / "golden/dev/plain/dag.json").read_text()
    project({"golden/plain/dag.json": plain, "golden/team/plain/dag.json": plain.replace("dags/", "etl/")})
    project({"leoflow.yaml": PROFILES, "dags/report.py": REPORT.replace("0 6", "0 7")})
    assert leoflow("compile", "--check", "--profile", "dev").status == 0
    found = leoflow("compile", "--check", "--format", "json").json["diagnostics"]
    assert [one["message"].split(":")[0] for one in found] == [
        "golden/prod/report/dag.json is out of date",
        "golden/plain/dag.json is an orphan",
        "golden/qa/plain/dag.json is an orphan",
        "golden/qa/report/dag.json is an orphan",
    ]

    (root / "dags/plain.py").rename(root / "dags/moved.py")
    assert leoflow("compile", "--prune").status == 0
    assert not (root / "golden/qa").exists()
    (root / "dags/moved.py").unlink()
    assert leoflow("compile", "--prune").status == 0
    assert {"dev/report", "prod/report", "team/plain"} <= set(stored(root))
    assert {"dev/plain", "prod/plain"}.isdisjoint(stored(root))


def test_diff_shows_a_changed_cron_line_under_its_profile(project, leoflow):
    root = project(FILES)
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "start"]):
        subprocess.run([*git, *arguments], cwd=root, check=True)
    leoflow("compile", "-o", "before")
    project({"dags/report.py": REPORT.replace("0 6", "0 7").replace('"a"', '"b"')})

    text = leoflow("diff", "--git", "HEAD").stdout
    shared, in_prod = text.split("DAG report (in prod)\n")
    assert shared.count("tags") == 1 and "0 7 * * *" not in shared
    assert "0 6 * * *" in in_prod and "0 7 * * *" in in_prod and "tags" not in in_prod
    assert "1 DAG changed." in text

    document = leoflow("diff", "before", "dags", "--format", "json").json
    assert document["profiles"] == ["dev", "prod"]
    changes = [one for one in document["changes"] if one["kind"] == "dag-changed"]
    by_field = {one["field"][0]: one.get("profiles") for one in changes}
    assert (by_field["tags"], by_field["schedule"]) == (None, ["prod"])


def test_a_command_on_one_dag_needs_a_profile_only_where_they_differ(project, leoflow):
    project(FILES)
    for command in (["graph"], ["run", "--dry-run"], ["compile", "-o", "-"]):
        refused = leoflow(*command, "dags/report.py")
        assert (refused.status, "pick one with --profile: dev, prod" in refused.stderr) == (2, True)
    assert leoflow("graph", "dags", "--dag", "plain").status == 0
    chosen = leoflow("compile", "-o", "-", "dags/report.py", "--profile", "prod")
    assert chosen.json["assumes"]["env"] == {"STAGE": "prod"}
    assert "did you mean `prod`?" in leoflow("check", "--profile", "prd").stderr


def test_an_artifact_runs_on_the_pins_of_its_own_profile(project, leoflow):
    source = """
        import os

        from airflow.sdk import DAG, task

        with DAG("report"):
            if os.getenv("STAGE") == "production":
                task(lambda: 1, task_id="publish")()
    """
    config = "profiles: {dev: {env_file: dev.env}, prod: {env_file: prod.env}}"
    project(
        {"dag.py": source, "leoflow.yaml": config, "dev.env": "STAGE=lab", "prod.env": "STAGE=production"}
    )
    leoflow("compile")
    ran = leoflow("run", "build/prod/report/dag.json")
    assert ran.status == 0, ran.stderr
    assert "publish: success" in ran.stderr


def test_verify_gives_airflow_each_profile(project, leoflow, airflow_python, airflow_env):
    project(FILES)
    arguments = ["dags/report.py", "--python", airflow_python, "--format", "json"]
    files = leoflow("verify", *arguments, env=airflow_env).json["files"]
    assert [(file["profile"], file["outcome"]) for file in files] == [("dev", "equal"), ("prod", "equal")]


def test_the_pytest_fixtures_cover_all_profiles_unless_one_is_picked(project):
    policy = """
        def test_nothing_is_scheduled(leoflow_dags):
            assert {dag.schedule.kind for dag in leoflow_dags} == {"none"}
    """
    root = project({**FILES, "test_policy.py": policy})
    command = [sys.executable, "-m", "pytest", "-q", "test_policy.py"]
    assert "'cron'" in subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
    assert (
        subprocess.run([*command, "--leoflow-profile", "dev"], cwd=root, capture_output=True).returncode == 0
    )
