"""The versions in a bundle's requirements.txt and Dockerfile."""

import pytest

from compiling import compile_paths
from leoflow_compiler.catalog import Catalog
from leoflow_compiler.tools.bundle.contents import Bundle
from sources import write_files

POSTGRES = "apache-airflow-providers-postgres"
CHECKED = Catalog().packages[POSTGRES].version
LATEST = Catalog().airflow_version
URL = "https://host.invalid/apache/airflow/constraints-{}/constraints-3.11.txt"
DAG = """
    from airflow.sdk import DAG, task

    with DAG("orders"):
        task(lambda: 1, task_id="one")()
"""


def bundled(tmp_path, requirements, common_providers=False):
    config = "connectors: [postgres]\nrequirements: requirements.txt\n"
    root = write_files(tmp_path, {"leoflow.yaml": config, "requirements.txt": requirements, "orders.py": DAG})
    compilation = compile_paths([root], across_dags=False)
    bundle = Bundle(compilation, compilation.configs[compilation.artifacts[0].file], str(root / "out"), [])
    files = bundle.files(common_providers)
    return files["requirements.txt"].data.decode().splitlines(), files["Dockerfile"].data.decode()


@pytest.mark.parametrize(
    ("stated", "lines", "airflow"),
    [
        ("pandas", [f"{POSTGRES}=={CHECKED}", "pandas"], LATEST),
        (f"{POSTGRES}>=6", [POSTGRES, f"{POSTGRES}>=6"], LATEST),
        (f"{POSTGRES}[pandas]", [f"{POSTGRES}=={CHECKED}", f"{POSTGRES}[pandas]=={CHECKED}"], LATEST),
        (f"-c {URL.format('3.2.1')}", [f"--constraint {URL.format('3.2.1')}", POSTGRES], "3.2.1"),
        (f"-c {URL.format('3.0.6')}", [f"{POSTGRES}=={CHECKED}"], LATEST),
        (
            "-c https://me:pw@host.invalid/c.txt",
            ["--constraint https://host.invalid/c.txt", POSTGRES],
            LATEST,
        ),
    ],
)
def test_a_provider_has_the_projects_version_or_else_the_catalogs(tmp_path, stated, lines, airflow):
    written, dockerfile = bundled(tmp_path, stated + "\n")
    assert written == lines
    assert dockerfile.startswith(f"FROM apache/airflow:{airflow}-")


def test_common_providers_leave_a_declared_one_pinned(tmp_path):
    written, _ = bundled(tmp_path, "pandas\n", common_providers=True)
    assert [line for line in written if "postgres" in line] == [f"{POSTGRES}=={CHECKED}"]
    assert "apache-airflow-providers-google" in written
