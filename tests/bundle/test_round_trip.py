"""Airflow stores the same DAG from a bundle as from the source."""

import shutil
from pathlib import Path

import pytest

from bundle.round_trip import round_trip, serializer
from compiling import compile_paths
from sources import write_files

REPOSITORY = Path(__file__).parents[2]
EXAMPLES = {
    "core": "example_dags",
    "standard": "providers/standard/example_dags",
    "sql": "providers/common/sql/example_dags",
}
CONFIG = "dependencies: [kubernetes]\nfeatures: [deferrable, dynamic-mapping]\n"
HARD_CASES = """
    import pendulum
    from airflow.sdk import DAG, Asset, BaseOperator, Label, TaskGroup, Variable, task
    from airflow.providers.standard.operators.empty import EmptyOperator
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator

    class OnGpu(BaseOperator):
        template_fields = ("model",)
        ui_color = "#123456"

        def __init__(self, model, **kwargs):
            super().__init__(queue="gpu", priority_weight=7, outlets=[Asset(model)], **kwargs)
            self.model = model

    with DAG("hard", schedule="@daily", start_date=pendulum.today("UTC").add(days=-3), on_failure_callback=print):
        with TaskGroup("outer", tooltip="Outer") as outer:
            with TaskGroup("inner", prefix_group_id=False):
                OnGpu(task_id="train", model="small")
        with TaskGroup("after") as after:
            TriggerDagRunOperator(task_id="next", trigger_dag_id="other", conf={"a": Variable.get("a", "b")})
        EmptyOperator(task_id="start") >> Label("go") >> outer >> after
        task(lambda n: n, task_id="each", pool="small").expand(n=[1, 2])
"""
PODS = """
    import os
    from airflow.sdk import DAG, task
    from kubernetes.client import models as k8s

    for name, image in [("fixed_pod", "tools:1"), ("open_pod", os.environ.get("IMAGE", "tools:2"))]:
        pod = k8s.V1Pod(spec=k8s.V1PodSpec(containers=[k8s.V1Container(name="base", image=image)]))
        with DAG(name):
            task(lambda: 1, task_id="work", executor_config={"pod_override": pod})()

    def with_pod(name, change):
        labels, containers = {"team": "data"}, [k8s.V1Container(name="base", args=["a"])]
        pod = k8s.V1Pod(metadata=k8s.V1ObjectMeta(labels=labels), spec=k8s.V1PodSpec(containers=containers))
        change(pod, labels, containers)
        with DAG(name):
            task(lambda: 1, task_id="work", executor_config={"pod_override": pod})()

    with_pod("nested_pod", lambda pod, labels, containers: None)
    with_pod("changed_dict", lambda pod, labels, containers: labels.update(tier="gold"))
    with_pod("changed_list", lambda pod, labels, containers: containers.append(k8s.V1Container(name="b")))
    with_pod("changed_item", lambda pod, labels, containers: containers[0].args.append("b"))
    with_pod("changed_pod", lambda pod, labels, containers: pod.metadata.labels.clear())
"""


@pytest.fixture(scope="module")
def ask(airflow_python, airflow_env):
    # A golden project reads this Variable at its top level.
    with serializer(airflow_python, airflow_env | {"AIRFLOW_VAR_SHOP_TOKEN": "any"}) as ask:
        yield ask


def outcomes_of(project, folder, ask):
    return list(round_trip(compile_paths([project], across_dags=False), folder, ask))


def assert_no_differences(outcomes):
    lines = [f"{one.dag_id}: {difference}" for one in outcomes for difference in one.differences]
    assert not lines, "\n".join(lines)


def from_source(outcomes):
    return {one.dag_id for one in outcomes if one.source_reasons}


def not_compared(outcomes):
    return {one.dag_id for one in outcomes if one.source_error}


def test_airflows_examples(tmp_path, airflow_python, ask):
    (installed,) = airflow_python.parent.parent.glob("lib/python*/site-packages/airflow")
    more = "packages: {airflow.example_dags: core}\nimport_roots: [core/plugins]\n"
    root = write_files(tmp_path / "project", {"leoflow.yaml": CONFIG + more})
    for name, folder in EXAMPLES.items():
        shutil.copytree(installed / folder, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    outcomes = outcomes_of(root, tmp_path / "bundle", ask)
    assert_no_differences(outcomes)
    assert len(outcomes) == 117
    # Airflow registers their plugins under the examples' package only when it loads the examples itself.
    assert not_compared(outcomes) <= {"example_custom_weight", "example_workday_timetable"}
    assert from_source(outcomes) == {
        *("example_custom_weight", "example_kubernetes_executor"),
        *("example_params_ui_tutorial", "example_workday_timetable", "team_analytics_producer"),
        *("team_ml_consumer", "trailing_week_inference", "example_asset_with_watchers"),
    }


def test_the_golden_projects(tmp_path, ask):
    outcomes = []
    for case in sorted({path.parent.parent for path in REPOSITORY.glob("golden/*/expected/*.json")}):
        if not case.name.startswith("control_plane"):
            outcomes += outcomes_of(case, tmp_path / case.name, ask)
    assert_no_differences(outcomes)
    assert len(outcomes) > 20
    # Their sources import modules that don't exist.
    assert not_compared(outcomes) <= {"assumptions", "removed_provider_import"}


def test_what_constructors_groups_and_pods_add(tmp_path, ask):
    root = write_files(tmp_path / "project", {"leoflow.yaml": CONFIG, "hard.py": HARD_CASES, "pods.py": PODS})
    outcomes = outcomes_of(root, tmp_path / "bundle", ask)
    assert_no_differences(outcomes)
    assert (len(outcomes), not_compared(outcomes)) == (8, set())
    assert from_source(outcomes) == {
        "open_pod",
        "changed_dict",
        "changed_list",
        "changed_item",
        "changed_pod",
    }


def test_on_airflow_3_2(tmp_path, airflow_env):
    root = write_files(tmp_path / "project", {"leoflow.yaml": CONFIG, "hard.py": HARD_CASES})
    environment = airflow_env | {"AIRFLOW_HOME": str(tmp_path / "home")}
    with serializer(REPOSITORY / ".venv-airflow-3.2/bin/python", environment) as ask:
        outcomes = outcomes_of(root, tmp_path / "bundle", ask)
    assert_no_differences(outcomes)
    assert (len(outcomes), from_source(outcomes), not_compared(outcomes)) == (1, set(), set())
