"""A dbt project with a little of everything, and what real dbt says of it."""

import json
import subprocess
from pathlib import Path

import pytest

from sources import write_files

SHOP = {
    "dbt_project.yml": """
        name: shop
        profile: shop
        vars: {rate: 2}
        models:
          shop:
            marts: {+materialized: table, +tags: [mart]}
            staging: {+materialized: view}
    """,
    "profiles.yml": """
        shop:
          target: local
          outputs:
            local: {type: duckdb, path: ":memory:"}
            other: {type: postgres, password: hunter2-in-profile}
    """,
    "selectors.yml": """
        selectors:
          - name: nightly
            definition:
              union:
                - {method: tag, value: mart, parents: true, parents_depth: 1}
                - exclude: [regions]
    """,
    "seeds/orders.csv": "id,cents\n1,100\n",
    "macros/money.sql": """
        {% macro euros(cents) %}{{ divide(cents, 100) }}{% endmacro %}
        {% macro divide(a, b) %}{{ a }} / {{ b }}{% endmacro %}
        {% macro unused() %}1{% endmacro %}
    """,
    "models/staging/paid.sql": "select * from {{ ref('orders') }}",
    "models/staging/regions.sql": "select * from {{ source('raw', 'places') }}",
    "models/staging/inlined.sql": "{{ config(materialized='ephemeral') }} select 1 as id",
    "models/marts/revenue.sql": "select id, {{ euros('cents') }} from {{ ref('paid') }}",
    "models/marts/report.sql": """
        select id, {{ var('rate') }} from {{ ref('revenue') }}, {{ ref('regions') }}, {{ ref('inlined') }}
    """,
    "models/schema.yml": """
        sources:
          - {name: raw, tables: [{name: places}]}
        models:
          - name: paid
            description: Orders that were paid.
            config: {meta: {note: "{{ env_var('NOTE') }}"}, tags: [hourly]}
            columns:
              - {name: id, data_tests: [unique]}
          - name: revenue
            config: {meta: {cosmos: {operator_kwargs: {retries: 4}}}}
            columns:
              - name: id
                data_tests:
                  - relationships: {arguments: {to: ref('paid'), field: id}}
    """,
    "tests/no_gaps.sql": "select * from {{ ref('report') }} where id is null",
}
# More of what a project may hold. Its manifest comes of a second, partial parse.
LARGER = SHOP | {
    ".dbtignore": "models/drafts/",
    "selectors.yml": """
        selectors:
          - {name: short, definition: {tag: mart}, default: true}
          - {name: text, definition: "+revenue"}
          - {name: nested, definition: {intersection: [{method: selector, value: text}, "tag:hourly"]}}
          - {name: changed, definition: "state:modified+"}
    """,
    "models/drafts/idea.sql": "select 1",
    "models/notes.yml": "# Nothing yet.",
    "models/off.sql": "{{ config(enabled=false) }} select 1",
    "models/tagged.sql": "{{ config(tags=['own'], schema='other') }} select 1 as id",
    "models/by_macro.sql": "{{ aliased() }} select 1 as id",
    "models/prices_v1.sql": "select 1 as id",
    "models/prices_v2.sql": "select 2 as id",
    "models/more.yml": """
        sources:
          - name: events
            tables:
              - {name: clicks, columns: [{name: id, quote: true, tests: [not_null]}]}
              - {name: views, config: {enabled: false}, columns: [{name: id, tests: [not_null]}]}
        models:
          - {name: "off", columns: [{name: id, data_tests: [unique]}]}
          - name: tagged
            config: {tags: ["{{ target.name }}", weekly], schema: overridden}
            meta: {cosmos: {operator_kwargs: {pool: small}}}
            columns:
              - name: id
                data_tests: [positive, {not_null: {config: {enabled: false}}}, {test_name: unique}]
          - name: prices
            latest_version: 2
            columns: [{name: id, data_tests: [unique]}]
            versions: [{v: 1, config: {materialized: table}}, {v: 2}]
        seeds:
          - {name: orders, config: {tags: input}}
        exposures:
          - {name: board, type: dashboard, owner: {name: Finance}, depends_on: ["ref('report')"]}
        unit_tests:
          - {name: one_row, model: tagged, given: [], expect: {format: csv, fixture: rows}}
    """,
    "macros/config.sql": """
        {% macro aliased() %}{{ config(alias='short') }}{% endmacro %}
        {# {% macro retired() %}{% endmacro %} #}
    """,
    "snapshots/history.sql": """
        {% snapshot history %}
        {{ config(unique_key='id', strategy='check', check_cols='all') }} select * from {{ ref('paid') }}
        {% endsnapshot %}
    """,
    "snapshots/retired.sql": "{# {% snapshot retired %}{% endsnapshot %} #}",
    "snapshots/written.yml": """
        snapshots:
          - {name: written, relation: ref('paid'), config: {unique_key: id, strategy: check, check_cols: all}}
    """,
    "analyses/question.sql": "select 1",
    "tests/generic/positive.sql": "{% test positive(model, column_name) %}select 1{% endtest %}",
    "tests/fixtures/rows.csv": "id\n1\n",
}
SELECTIONS = [
    *("", "-s revenue", "-s +revenue", "-s paid+", "-s paid+1", "-s 1+report", "-s @regions"),
    *("-s tag:mart,+revenue tag:hour*", "-s staging", "-s shop.marts.*", "-s models/staging", "-s paid.sql"),
    *("-s path:models/schema.yml", "-s source:raw+", "-s source:raw.places", "-s config.materialized:table"),
    *("-s package:shop --exclude paid", "-s test_type:singular", "--exclude resource_type:test"),
    *("--selector nightly", "-s missing"),
]
LIST = """
import json, sys
from dbt.cli.main import dbtRunner

runner = dbtRunner(dbtRunner().invoke(["parse", "-q"]).result)
asked = json.loads(sys.argv[1])
answers = {one: runner.invoke(["ls", "-q", "--output", "json", *one.split()]).result for one in asked}
with open("answers.json", "w") as file:
    json.dump(answers, file)

for line in ("# Before the first parse.", "# Before the second."):
    with open("../larger/models/more.yml", "a") as file:
        print(line, file=file)
    parsed = dbtRunner().invoke(["parse", "-q", "--project-dir", "../larger"])
    assert parsed.success, parsed.exception
"""


@pytest.fixture(scope="session")
def dbt_python():
    python = Path(__file__).parents[2] / ".venv-dbt/bin/python"
    if not python.exists():
        pytest.fail(f"{python} is missing; `make test` builds it")
    return python


@pytest.fixture(scope="session")
def dbt_env(dbt_python, airflow_env):
    return airflow_env | {
        "PATH": f"{dbt_python.parent}:{airflow_env['PATH']}",
        "VIRTUAL_ENV": str(dbt_python.parents[1]),
        "DO_NOT_TRACK": "1",
        "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "300",
        "NOTE": "hunter2-in-config",
    }


@pytest.fixture(scope="session")
def shop(dbt_python, dbt_env, tmp_path_factory):
    """Its folder, with target/manifest.json, and with what `dbt ls` gave for each selection in answers.json."""
    folder = write_files(tmp_path_factory.mktemp("dbt") / "shop", SHOP)
    write_files(folder.parent / "larger", LARGER)
    command = [dbt_python, "-c", LIST, json.dumps(SELECTIONS)]
    subprocess.run(command, cwd=folder, env=dbt_env, stdout=subprocess.DEVNULL, check=True)
    return folder
