"""Kubernetes models get the verdict of the real client."""

import json
import subprocess
from pathlib import Path

import pytest

from compiling import compile_paths
from sources import write_files

REPOSITORY = Path(__file__).parents[2]
HEAD = "import os\nfrom airflow.sdk import DAG\nfrom kubernetes.client import models as k8s\nDAG('pods')\n"
TAKEN = [
    'V1EnvVar(name="A", value=os.getenv("A"), value_from=None)',
    'V1VolumeMount(name="a", mountPath="/a", read_only=True)',
    'V1Container(name="a", args=("x",), env=[{"name": "A"}], resources={"limits": {"cpu": "1"}})',
    'V1Probe(_exec=k8s.V1ExecAction(command=["ls"]), tcp_socket=k8s.V1TCPSocketAction(port=80))',
    'V1Pod(spec=k8s.V1PodSpec(containers=[]), metadata=k8s.V1ObjectMeta(labels={"a": "b"}))',
]
REFUSED = [
    'V1EnvVar(name="A", valeu="1")',
    'V1EnvVar(value="1")',
    "V1EnvVar(name=None)",
    'V1EnvVar(name="A", value=1)',
    'V1EnvVar("A", "1")',
    'V1ContainerPort(container_port="80")',
    "V1ContainerPort(container_port=True)",
    'V1ResourceRequirements(limits={"cpu": 1})',
    'V1Container(name="a", command="ls")',
    'V1Container(name="a", args=[None])',
    'V1Container(name="a", env=[{"nome": "A"}])',
    'V1Container(name="a", resources="large")',
    'V1PodSpec(node_selector={"a": "b"})',
]
ASK = """
import json, os, sys
from kubernetes.client import models as k8s

def is_taken(call):
    try:
        return bool(eval("k8s." + call))
    except (TypeError, ValueError):
        return False

print(json.dumps([call for call in sys.argv[1:] if is_taken(call)]))
"""


def severities(root, calls, settings):
    source = HEAD + "".join(f"k8s.{call}\n" for call in calls)
    write_files(root, {"leoflow.yaml": f"providers: [cncf.kubernetes]\n{settings}", "dag.py": source})
    found = [one for one in compile_paths([root]).diagnostics if one.rule == "invalid-argument"]
    return {calls[one.span.line - 5]: one.severity for one in found}


def test_what_the_client_refuses_is_an_error(tmp_path):
    found = severities(tmp_path, TAKEN + REFUSED, "dependencies: [kubernetes]")
    assert found == dict.fromkeys(REFUSED, "error")


def test_with_another_client_it_is_a_warning(tmp_path):
    found = severities(tmp_path, TAKEN + REFUSED, "dependencies: [kubernetes==30.1.0]")
    assert found == dict.fromkeys([TAKEN[1], *REFUSED], "warning")


@pytest.mark.long
def test_the_client_agrees(airflow_python):
    assert json.loads(subprocess.check_output([airflow_python, "-c", ASK, *TAKEN, *REFUSED])) == TAKEN
    table = subprocess.check_output([airflow_python, REPOSITORY / "scripts/generate_kubernetes_models.py"])
    held = (REPOSITORY / "src/leoflow_shim/api/validation/kubernetes_models.json").read_bytes()
    assert json.loads(table)["models"] == json.loads(held)["models"]
