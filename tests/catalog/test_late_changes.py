"""A collection that is changed after the call shows in the artifact exactly when it does in Airflow.

LEOFLOW_TEST_CLASSES=all takes every installed operator class instead of a seeded sample.
"""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest

from leoflow_compiler.catalog import Catalog

CATALOG = Catalog()
# The sample keeps to providers that are quick to import.
SAMPLED = tuple(f"airflow.providers.{name}." for name in ("standard", "http", "common.sql", "amazon"))
PREAMBLE = """\
from airflow.sdk import DAG
from {module} import {name} as kind

def task_body(): ...

with DAG("dag_{number}"):
"""


def chosen_classes():
    paths = sorted(
        facts.path
        for facts in CATALOG.operators()
        if facts.path.startswith("airflow.providers.") and ".decorators." not in facts.path
    )
    if os.environ.get("LEOFLOW_TEST_CLASSES") == "all":
        return paths
    return random.Random(0).sample([path for path in paths if path.startswith(SAMPLED)], 40)


def real_cases(python, environment, answer):
    command = [python, Path(__file__).with_name("referee_late_changes.py"), answer]
    subprocess.run(command, input=json.dumps(chosen_classes()), env=environment, text=True, check=True)
    return [(path, cases) for path, cases in json.loads(answer.read_text()).items() if cases]


def dag_file(number, path, cases):
    module, _, name = path.rpartition(".")
    lines = [f"    task_id = 't{at}'; {case['source']}\n" for at, case in enumerate(cases)]
    return PREAMBLE.format(module=module, name=name, number=number) + "".join(lines)


@pytest.mark.long
def test_the_artifact_shows_what_the_operator_sees(project, leoflow, airflow_python, airflow_env, tmp_path):
    classes = real_cases(airflow_python, airflow_env, tmp_path / "answer.json")
    files = {f"dags/dag_{number}.py": dag_file(number, *one) for number, one in enumerate(classes)}
    settings = "features: [deferrable]\nignore: [undeclared-provider]\noutput: out\n"
    root = project({"leoflow.yaml": settings, **files})
    leoflow("compile")
    artifacts = {}
    for file in (root / "out").rglob("*.json"):
        document = json.loads(file.read_text())
        artifacts[document["dag_id"]] = {task["task_id"]: task for task in document["tasks"]}

    counts, wrong = {"shown": 0, "not shown": 0, "run-time": 0, "refused": 0}, []
    for number, (path, cases) in enumerate(classes):
        if f"dag_{number}" not in artifacts:
            counts["refused"] += len(cases)
            continue
        for at, case in enumerate(cases):
            task = artifacts[f"dag_{number}"][f"t{at}"]
            text = json.dumps([task.get("args", {}).get(case["argument"]), task.get("params")])
            if "$runtime" in text:
                assert task["from_source"]
                counts["run-time"] += 1
            elif ("late_" in text) == case["shows"]:
                counts["shown" if case["shows"] else "not shown"] += 1
            else:
                wrong.append((path, case))
    print(len(classes), "classes:", counts)
    assert wrong == []
    assert counts["shown"] > 100 and counts["not shown"] > 5
    assert counts["run-time"] + counts["refused"] < sum(counts.values()) / 4

    verdicts = leoflow("verify", "--format", "json", "--python", airflow_python, env=airflow_env).json
    assert [file for file in verdicts["files"] if file["outcome"] == "different"] == []
