import subprocess
import sys
from datetime import timedelta

import pytest

from leoflow_compiler.catalog import Catalog, literals
from leoflow_shim.core.facts import Attribute, Parameter, Symbol

CATALOG = Catalog()
BASH = "airflow.providers.standard.operators.bash.BashOperator"


def named(name):
    (facts,) = (facts for facts in CATALOG.operators() if facts.path.endswith(f".{name}"))
    return facts


@pytest.mark.parametrize(
    ("path", "package"),
    [
        ("airflow.providers.google.cloud.operators.dataform", "apache-airflow-providers-google"),
        ("airflow.providers.amazon.aws", "apache-airflow-providers-amazon"),
        ("airflow.providers.microsoft.mssql.hooks", "apache-airflow-providers-microsoft-mssql"),
        ("fivetran_provider_async.operators", "airflow-provider-fivetran-async"),
        ("airflow.providers.brand_new.operators.x", "apache-airflow-providers-brand-new"),
        ("airflow.providers.apache.newer.hooks", "apache-airflow-providers-apache-newer"),
        ("airflow.providers.apache", None),
        ("airflow.providers", None),
        ("airflow.sdk.DAG", None),
        ("airflow.models", None),
        ("pandas", None),
    ],
)
def test_package_of(path, package):
    assert CATALOG.package_of(path) == package


def test_a_misspelt_name_is_covered_and_a_newer_provider_is_not():
    assert CATALOG.covers("airflow.providers.amazon.aws.operatros")
    assert CATALOG.resolve("airflow.providers.amazon.aws.operatros") is None
    assert not CATALOG.covers("airflow.providers.brand_new.operators")
    assert not CATALOG.covers("airflow.providers.apache.newer")
    assert not CATALOG.covers("pandas")


@pytest.mark.parametrize(
    ("name", "kind", "path", "successor"),
    [
        ("airflow.DAG", "class", "airflow.sdk.definitions.dag.DAG", None),
        ("airflow.models.dag.DAG", "class", "airflow.sdk.definitions.dag.DAG", "airflow.sdk.DAG"),
        ("airflow.Dataset", "class", "airflow.sdk.definitions.asset.Asset", "airflow.sdk.Asset"),
        ("airflow.operators.bash.BashOperator", "operator", BASH, BASH),
        ("airflow.operators.bash", "module", "airflow.operators.bash", BASH.rpartition(".")[0]),
        ("airflow.providers.apache", "module", "airflow.providers.apache", None),
        ("airflow.providers.common.compat.sdk.timezone", "module", "airflow.sdk.timezone", None),
        ("airflow.sdk.macros.ds_add", "function", "airflow.sdk.execution_time.macros.ds_add", None),
        ("airflow.utils.yaml.YAMLError", "value", "yaml.YAMLError", None),
    ],
)
def test_resolve(name, kind, path, successor):
    symbol = CATALOG.resolve(name)
    assert (symbol.kind, symbol.path, symbol.successor) == (kind, path, successor)


def test_a_name_wins_over_the_submodule_that_it_hides():
    path = "airflow.sdk.definitions.decorators.task_group"
    assert CATALOG.resolve(path) == Symbol("function", f"{path}.task_group")
    assert CATALOG.has_module(path)


def test_names_include_submodules_of_other_packages():
    assert {"DAG", "models", "providers", "sdk"} <= set(CATALOG.names("airflow"))
    assert {"mssql", "azure"} <= set(CATALOG.names("airflow.providers.microsoft"))
    assert CATALOG.names("pandas") == ()


def test_values():
    assert CATALOG.resolve("airflow.providers.standard.version_compat.AIRFLOW_V_3_1_PLUS").value is True
    assert CATALOG.resolve("airflow.sdk.TriggerRule").value["ALL_DONE"] == "all_done"
    assert CATALOG.resolve("airflow.settings.AIRFLOW_HOME").kind == "value"


@pytest.mark.parametrize(
    ("name", "defers"),
    [
        ("S3KeySensor", "switch"),
        ("FivetranSensor", "switch"),
        ("TimeSensorAsync", "always"),
        ("DateTimeSensorAsync", "always"),
        ("AwaitMessageSensor", "always"),
        ("PowerBIDatasetRefreshOperator", "always"),
        ("HITLOperator", None),
        ("BashOperator", None),
    ],
)
def test_deferral(name, defers):
    assert named(name).defers == defers


def test_facts_that_signatures_do_not_show():
    assert named("FivetranSensor").parameters["deferrable"] == Parameter(default=True)
    assert named("S3KeySensor").attributes["region_name"] == Attribute(("region_name",))
    assert named("GlacierJobOperationSensor").presets["mode"] == "reschedule"
    assert named("S3KeysUnchangedSensor").poke_only
    assert named("BranchSQLOperator").skips == "branch"
    assert named("ShortCircuitOperator").skips == "skip"


def test_decorators():
    assert "env" in CATALOG.decorator("bash").template_fields
    assert CATALOG.decorator("docker").parameters["image"].required
    assert "docker" in CATALOG.packages["apache-airflow-providers-docker"].decorators
    assert CATALOG.decorator("dokcer") is None


def test_config_defaults():
    assert CATALOG.config_default("core", "parallelism") == "32"
    assert CATALOG.config_default("celery", "worker_concurrency") == "16"
    assert "{{ ti.dag_id }}" in CATALOG.config_default("logging", "log_filename_template")
    assert CATALOG.config_default("core", "dags_folder") is None
    assert CATALOG.config_default("core", "no_such_key") is None


def test_packages():
    amazon = CATALOG.packages["apache-airflow-providers-amazon"]
    assert "aws" in amazon.connection_types
    assert {"boto3", "apache-airflow-providers-http"} <= set(amazon.requires)
    assert {"apache-airflow-providers-smtp", "pendulum", "requests"} <= CATALOG.preinstalled
    assert amazon.name not in CATALOG.preinstalled
    assert CATALOG.extras["google"] == ("apache-airflow-providers-google",)
    assert CATALOG.airflow_version == "3.3.2"


def test_literals_survive_storage():
    value = {
        "tuple": (1, [2.5, None]),
        3: {b"x", frozenset({"y"})},
        "t": timedelta(hours=1),
        "i": float("inf"),
    }
    assert literals.decode(literals.encode(value)) == value


def test_a_catalog_of_another_format_is_refused(tmp_path):
    (tmp_path / "index.json").write_text('{"format": 0}')
    with pytest.raises(ValueError, match="build it again"):
        Catalog(tmp_path).resolve("airflow.DAG")


def test_reading_opens_only_the_needed_files_and_never_imports_the_generator():
    script = f"""
import sys
from leoflow_compiler.catalog import Catalog
opened = []
sys.addaudithook(lambda event, args: event == "open" and opened.append(str(args[0]).rpartition("/")[2]))
Catalog().operator({BASH!r})
print(opened, [name for name in sys.modules if "catalog.build" in name or name == "yaml"])
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output == "['index.json', 'apache-airflow-providers-standard.json'] []\n"
