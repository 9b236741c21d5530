import codecs
import subprocess

import pytest

OLD = """\
from datetime import datetime
from airflow import DAG
from airflow.operators.dummy import DummyOperator

with DAG("orders", schedule_interval="@daily", start_date=datetime(2024, 1, 1)):
    DummyOperator(task_id="start")  # café
"""
NEW = (
    OLD.replace("operators.dummy", "providers.standard.operators.empty")
    .replace("Dummy", "Empty")
    .replace("schedule_interval", "schedule")
)


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n", 2).rstrip().encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    ],
    ids=["crlf", "mixed and unterminated", "bom", "latin-1"],
)
def test_bytes_and_mode_are_kept(project, leoflow, encode):
    file = project({"dag.py": encode(OLD)}) / "dag.py"
    file.chmod(0o750)
    assert leoflow("fix").status == 0
    assert file.read_bytes() == encode(NEW)
    assert file.stat().st_mode & 0o777 == 0o750
    assert [path.name for path in file.parent.glob("*") if path.is_file()] == ["dag.py"]


def test_check_and_diff_write_nothing(project, leoflow):
    root = project({"dag.py": OLD.rstrip()})
    assert leoflow("fix", "--check").status == 1
    diff = leoflow("fix", "--diff")
    assert diff.status == 0
    assert (root / "dag.py").read_text() == OLD.rstrip()
    subprocess.run(["git", "apply", "-p0"], input=diff.stdout.encode(), cwd=root, check=True)
    assert (root / "dag.py").read_text() == NEW.rstrip()
    assert leoflow("fix", "--check").status == 0


def test_a_link_stays_a_link(project, leoflow):
    root = project({"real.txt": OLD})
    (root / "dag.py").symlink_to("real.txt")
    leoflow("fix")
    assert (root / "dag.py").is_symlink()
    assert (root / "real.txt").read_text() == NEW


@pytest.mark.parametrize("config", ["airflow_version: 2", "ignore: [airflow2-removed]"])
def test_silenced_warnings_are_no_obstacle(project, leoflow, config):
    more = "    DummyOperator(task_id='late', sla=datetime.resolution)\n"
    root = project({"dag.py": OLD + more, "leoflow.yaml": config})
    finished = leoflow("fix", "--no-keep-defaults")
    assert (root / "dag.py").read_text() == NEW + more.replace("Dummy", "Empty")
    assert "Airflow 3 ignores `sla`" in finished.stdout
    assert ("needs Airflow 3" in finished.stderr) == ("airflow_version" in config)


def test_what_is_left_is_listed_with_its_place(project, leoflow):
    project(
        {
            "broken.py": "from airflow.operators.subdag import SubDagOperator\n",
            "dag.py": """
                from airflow import DAG
                from airflow.operators.bash import BashOperator
                from airflow.utils.decorators import apply_defaults
                from datetime import datetime
                common = {"concurrency": 2, "start_date": datetime(2024, 1, 1)}
                with DAG("unscheduled", **common):
                    BashOperator(task_id="a", bash_command="echo {{ next_ds }}")
                cron = DAG("cron", schedule="@daily", catchup=False)
                manual = DAG("manual", schedule=None)
            """,
        }
    )
    finished = leoflow("fix", "--check")
    listed = [line for line in finished.stdout.splitlines() if ".py:" in line]
    expected = [
        ("broken.py:1:", "doesn't compile: unknown-operator"),
        ("dag.py:5:", "no argument `concurrency`"),
        ("dag.py:6:", "`unscheduled` has no schedule"),
        ("dag.py:6:", "`unscheduled` doesn't set `catchup`"),
        ("dag.py:7:", "template variable `next_ds`"),
        ("dag.py:8:", "`cron` has a cron or timedelta schedule"),
    ]
    for line, (place, words) in zip(listed, expected, strict=True):
        assert line.startswith(place) and words in line
    assert "rewrites it" not in finished.stdout
    assert leoflow("fix").status == 1


def test_a_helper_is_fixed_without_harm_to_the_other_files_that_load_it(project, leoflow):
    root = project(
        {
            "steps.py": """
                from airflow.operators.dummy import DummyOperator
                from airflow.datasets import Dataset
                labels = ["x", "y"]
                def step(name):
                    return DummyOperator(task_id=name, outlets=[Dataset(name)], provide_context=labels.pop())
            """,
            "named.py": "from airflow import DAG\nimport steps\nwith DAG('a'):\n    steps.step('a')\n",
            "other.py": """
                from airflow import DAG
                import steps
                def later():
                    from steps import Dataset
                with DAG("b", schedule_interval=None):
                    steps.step("a") >> steps.step(steps.labels[-1])
            """,
        }
    )
    other = (root / "other.py").read_text()
    assert leoflow("fix", "named.py").status == 0
    helper = (root / "steps.py").read_text()
    assert "return EmptyOperator(" in helper
    assert "from airflow.sdk import Asset as Dataset" in helper
    assert "provide_context=labels.pop()" in helper
    assert (root / "other.py").read_text() == other


def test_a_file_keeps_the_word_by_which_airflow_finds_it(project, leoflow):
    source = "from airflow.utils.dates import days_ago\nfrom factory import make\ndag = make(days_ago(1))\n"
    factory = "from airflow import DAG\ndef make(start):\n    return DAG('a', start_date=start)\n"
    root = project({"orders.py": source, "factory.py": factory})
    assert "days_ago" in leoflow("fix").stdout
    assert (root / "orders.py").read_text() == source


@pytest.mark.parametrize(
    ("config", "comment", "reported"),
    [
        ("", "", True),
        ("ignore: [changed-default]", "", False),
        ("", "  # leoflow: ignore[changed-default]", False),
    ],
)
def test_what_only_fix_reports_can_be_ignored(project, leoflow, config, comment, reported):
    project({"dag.py": OLD.replace("1)):", f"1)):{comment}"), "leoflow.yaml": config})
    finished = leoflow("fix")
    assert finished.status == 0
    assert ("changed-default" in finished.stdout + finished.stderr) == reported


def test_the_diff_masks_a_secret(project, leoflow):
    near = OLD.replace("\nwith", 'password = "made-up-S3cret-value"\nwith')
    project(
        {"near.py": near, "on.py": OLD.replace('"start"', '"start", params={"token": "made-up-T0ken-value"}')}
    )
    finished = leoflow("fix", "--diff")
    assert "made-up" not in finished.stdout + finished.stderr
    assert '+    EmptyOperator(task_id="start", params={"token": "*****' in finished.stdout
    assert "on.py masks a secret" in finished.stderr
    assert "near.py masks" not in finished.stderr


def test_a_name_that_takes_more_than_an_import_has_its_successor_named(project, leoflow):
    project({"dag.py": "from airflow import DAG\nfrom airflow.kubernetes.volume import Volume\n"})
    assert "kubernetes.client.V1Volume" in leoflow("fix").stdout
