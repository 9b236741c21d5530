import json
import shutil

import pytest

from leoflow_compiler.loading.dbt.freshness import RECORD, Freshness, freshness_of
from leoflow_compiler.loading.dbt.project import DbtProject
from leoflow_shim.symbolic.files import disk

# A file, and what is replaced in it. With no old text the new is added; with no new text the file is removed.
SHOWN_BY_THE_MANIFEST = [
    ("models/staging/paid.sql", "*", "id"),
    ("models/new.sql", "", "select 1"),
    ("models/off.sql", "false", "true"),
    ("models/tagged.sql", "", None),
    ("seeds/orders.csv", "100", "200"),
    ("seeds/new.csv", "", "id"),
    ("snapshots/history.sql", "'paid'", "'report'"),
    ("snapshots/new.sql", "", "{% snapshot new %}select 1{% endsnapshot %}"),
    ("tests/no_gaps.sql", "'report'", "'paid'"),
    ("tests/new.sql", "", "select 1"),
    ("tests/generic/positive.sql", "select 1", "select 1 from {{ ref('paid') }}"),
    ("macros/money.sql", "{{ b }}", "{{ ref('paid') }}"),
    ("macros/money.sql", "{% macro unused() %}1{% endmacro %}", "{# {% macro unused() %}1{% endmacro %} #}"),
    ("macros/new.sql", "", "{% macro ref(name) %}{% endmacro %}"),
    ("macros/config.sql", "", None),
    ("selectors.yml", "tag: mart", "tag: hourly"),
    ("selectors.yml", ", default: true", ""),
    ("selectors.yml", "", None),
    ("package-lock.yml", "", "packages: [{name: dbt_utils, package: dbt-labs/dbt_utils}]"),
    ("dbt_project.yml", "[mart]", "[mart, gold]"),
    ("dbt_project.yml", ", +tags: [mart]", ""),
    ("dbt_project.yml", "view", "ephemeral"),
    ("dbt_project.yml", "+materialized: view", "+enabled: false"),
    ("models/schema.yml", "[hourly]", "[]"),
    ("models/schema.yml", "retries: 4", "retries: 5"),
    ("models/schema.yml", "[unique]", "[unique, not_null]"),
    ("models/schema.yml", "[unique]", "[]"),
    ("models/schema.yml", "{name: places}", "{name: places}, {name: cities}"),
    ("models/more.yml", "weekly", "monthly"),
    ("models/more.yml", "true, tests: [not_null]", "true"),
    ("models/more.yml", "name: one_row", "name: first_row"),
    ("models/more.yml", "", None),
    ("models/new.yml", "", "models: [{name: report, config: {tags: [new]}}]"),
]
SHOWN_BY_THE_RECORD = [
    ("dbt_project.yml", "rate: 2", "rate: 3"),
    ("models/schema.yml", "ref('paid')", "ref('report')"),
    ("models/more.yml", "{{ target.name }}", "{{ target.type }}"),
    ("snapshots/written.yml", "'paid'", "'report'"),
]
HARMLESS = [
    ("models/drafts/idea.sql", "1", "2"),
    ("models/README.md", "", "About the models."),
    ("macros/money.sql", "", "{# A comment. #}"),
    ("selectors.yml", '"+revenue"', "{method: fqn, value: revenue, parents: true}"),
]


@pytest.fixture
def folder(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "folders", [str(tmp_path)])
    return shutil.copytree(shop.parent / "larger", tmp_path / "larger")


def edit(folder, name, old, new):
    path = folder / name
    text = path.read_text() if path.exists() else ""
    assert old in text
    if new is None:
        path.unlink()
    else:
        path.write_text(text.replace(old, new) if old else text + new)


def freshness(folder):
    manifest = folder / "target/manifest.json"
    return freshness_of(DbtProject(str(folder), json.loads(manifest.read_text())), str(manifest))


def without_record(folder):
    (folder / "target" / RECORD).unlink()
    return freshness(folder)


@pytest.mark.parametrize("change", SHOWN_BY_THE_MANIFEST, ids=str)
def test_the_manifest_alone_shows_the_change(folder, change):
    edit(folder, *change)
    assert freshness(folder).changed == change[0]
    assert change[0] in without_record(folder).changed


@pytest.mark.parametrize("change", SHOWN_BY_THE_RECORD, ids=str)
def test_what_only_the_record_shows_is_a_doubt_without_it(folder, change):
    edit(folder, *change)
    assert freshness(folder).changed == change[0]
    assert without_record(folder).lacks_record


def test_a_current_manifest_stays_so_under_harmless_edits_and_other_line_ends(folder):
    for change in HARMLESS:
        edit(folder, *change)
    for path in folder.rglob("*"):
        if path.suffix in (".sql", ".yml", ".csv"):
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert freshness(folder) == Freshness()
    assert without_record(folder).changed is None


def test_a_record_that_is_damaged_or_of_another_parse_proves_nothing(folder, shop):
    record = folder / "target" / RECORD
    for content in (record.read_bytes()[:1000], b"\x01", (shop / "target" / RECORD).read_bytes()):
        record.write_bytes(content)
        assert freshness(folder).lacks_record


def test_selectors_that_dbt_renders_are_a_doubt(folder):
    edit(folder, "selectors.yml", "tag: mart", "tag: '{{ env_var(\"TAG\") }}'")
    assert "selectors.yml" in freshness(folder).doubt
