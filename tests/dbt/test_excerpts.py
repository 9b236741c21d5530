"""Which macros and variables a node's fingerprint covers."""

import pytest

from leoflow_compiler.loading.dbt.excerpts import Excerpts
from leoflow_compiler.loading.dbt.project import DbtProject
from leoflow_shim.symbolic.files import disk
from sources import write_files

FILES = {
    "shop/dbt_project.yml": "name: shop\nvars: {rate_eu: 2}",
    "shop/packages.yml": "packages: [{local: ../shared}, {package: acme/tools}]",
    "shop/macros/money.sql": "{% macro price_eu() %}1{% endmacro %}",
    "shared/dbt_project.yml": "name: shared\nmacro-paths: [lib]",
    "shared/lib/dates.sql": "{% macro today() %}1{% endmacro %}",
}
NODE = {"resource_type": "model", "package_name": "shop", "original_file_path": "models/paid.sql"}


@pytest.mark.parametrize(
    ("sql", "covered"),
    [
        ("{{ adapter.dispatch('other', 'shop')() }} {{ var('other', 1) }} {{ context['other']() }}", set()),
        ("{{ shared.today() }}", {"today"}),
        ("{{ context['price_' ~ region]() }}", {"price_eu", "today"}),
        ("{{ adapter.dispatch(name)() }}", {"price_eu", "today"}),
        ("{{ var('rate_' ~ region) }}", {"vars.rate_eu"}),
    ],
)
def test_computed_names_and_local_packages(sql, covered, tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "folders", [str(tmp_path)])
    write_files(tmp_path, FILES | {"shop/models/paid.sql": sql})
    project = DbtProject(str(tmp_path / "shop"), {"nodes": {"model.shop.paid": NODE}})
    parts = {one.part for one in Excerpts(project).of_nodes(["model.shop.paid"])}
    assert parts & {"price_eu", "today", "vars.rate_eu"} == covered
