import pytest

from leoflow_compiler.catalog import Catalog
from leoflow_compiler.core.diagnostics import Span, UsageError
from leoflow_compiler.loading.outcome import Evaluation, Use
from leoflow_compiler.loading.used_packages import providers_used
from leoflow_compiler.project.config.load import load_config
from leoflow_compiler.project.dependencies.declared import read_declarations

CATALOG = Catalog()
PROVIDER = "apache-airflow-providers-"


@pytest.fixture
def declare(project):
    return lambda text: read_declarations(
        load_config(str(project({"leoflow.yaml": text}) / "leoflow.yaml")), CATALOG
    )


def using(*names, **how):
    return Evaluation(uses=tuple(Use(name, Span("a.py", line), **how) for line, name in enumerate(names, 1)))


@pytest.mark.parametrize(
    ("connector", "provider"),
    [
        ("aws", "amazon"),
        ("amazon", "amazon"),
        ("gcp", "google"),
        ("google", "google"),
        ("google_cloud_platform", "google"),
        ("wasb", "microsoft-azure"),
        ("mssql", "microsoft-mssql"),
        ("microsoft.mssql", "microsoft-mssql"),
        ("microsoft-mssql", "microsoft-mssql"),
    ],
)
def test_connectors(declare, connector, provider):
    assert list(map(str, declare(f"connectors: [{connector}]").requirements)) == [PROVIDER + provider]


def test_mistakes_come_together_with_suggestions(declare):
    with pytest.raises(UsageError) as raised:
        declare("connectors: [snowflak]\ndependencies: [pandas=2]\nrequirements: absent.txt")
    connector, *others = raised.value.diagnostics
    assert connector.help == "did you mean `snowflake`?"
    assert [found.line for found in others] == [2, 3]


def test_what_comes_with_airflow_or_a_provider_is_available(declare):
    bare, amazon = declare(""), declare("connectors: [aws]")
    assert {PROVIDER + "standard", PROVIDER + "common-sql"} <= bare.available
    assert {"requests", "sqlalchemy", "airflow.providers.standard"} <= bare.modules
    assert PROVIDER + "http" in amazon.available - bare.available
    assert {"boto3", "botocore", "airflow.providers.amazon"} <= amazon.modules - bare.modules


def test_a_providers_extra_brings_another_provider(declare):
    assert PROVIDER + "google" in declare(f"dependencies: ['{PROVIDER}amazon[google]']").available


@pytest.mark.parametrize(
    ("distribution", "module"),
    [
        ("pandas", "pandas"),
        ("Great.Expectations", "great_expectations"),
        ("scikit-learn", "sklearn"),
        ("beautifulsoup4", "bs4"),
        ("google-cloud-storage", "google"),
        ("psycopg2-binary", "psycopg2"),
        ("python-gitlab", "gitlab"),
        ("django-import-export", "import_export"),
        (PROVIDER + "brand-new", "airflow.providers.brand.new"),
    ],
)
def test_import_names(declare, distribution, module):
    assert module in declare(f"dependencies: [{distribution}]").modules


def test_a_provider_is_used_from_its_first_import_that_is_not_optional():
    names = ("pandas", "airflow.providers.amazon.aws.hooks.s3", "airflow.providers.amazon.aws.sensors.s3")
    assert providers_used(using(*names), CATALOG) == {PROVIDER + "amazon": Span("a.py", 2)}
    assert providers_used(using(*names, optional=True), CATALOG) == {}
