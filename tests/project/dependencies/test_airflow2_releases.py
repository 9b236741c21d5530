from packaging.requirements import Requirement

from leoflow_compiler.catalog.reader import Catalog
from leoflow_compiler.project.dependencies.airflow2_releases import releases_of


def test_a_provider_that_only_the_old_catalog_has_may_be_at_either_release():
    pins = [
        Requirement("apache-airflow-providers-apache-beam"),
        Requirement("apache-airflow-providers-http<2"),
    ]
    assert releases_of(pins, Catalog()) == {"apache-airflow-providers-http": "old"}
