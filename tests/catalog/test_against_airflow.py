"""The shipped catalog against the classes and modules of an installed Airflow."""

import json
import runpy
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name

from leoflow_compiler.catalog import Catalog

HERE = Path(__file__).parent
BASE_OPERATOR = "airflow.sdk.bases.operator.BaseOperator"
BASE_SENSOR = "airflow.sdk.bases.sensor.BaseSensorOperator"
# These do things when they are imported.
NOT_FOR_DAGS = {"__main__", "api_fastapi", "cli", "config_templates", "example_dags", "migrations", "testing"}
# Airflow binds these under settings that are off by default, and the catalog lists what any host may have.
CONDITIONAL = {
    *("airflow.ProvidersManager", "airflow.manager", "airflow.patch_all"),
    "airflow.sdk.execution_time.sentry.ConfiguredSentry",
    # One of two modules with the same names, depending on what was imported before.
    "airflow.lineage.hook",
}
CATALOG = Catalog()
canonical = runpy.run_path(str(HERE / "referee_names.py"))["canonical"]


def modules_below(module):
    yield module
    for name in CATALOG.names(module):
        child = f"{module}.{name}"
        if name not in NOT_FOR_DAGS and child != "airflow.providers" and CATALOG.has_module(child):
            yield from modules_below(child)


@pytest.fixture(scope="module")
def ask_airflow(airflow_python, airflow_env, tmp_path_factory):
    def ask(script, request):
        answer = tmp_path_factory.mktemp("referee") / "answer.json"
        command = [airflow_python, HERE / script, answer]
        run = subprocess.run(
            command, input=json.dumps(request), env=airflow_env, text=True, capture_output=True
        )
        assert run.returncode == 0, run.stderr[-3000:]
        return json.loads(answer.read_text())

    return ask


@pytest.fixture(scope="module")
def installed(airflow_python):
    folders = airflow_python.parent.parent.glob("lib/*/site-packages/*.dist-info")
    versions = {canonicalize_name(name): version for name, version in (f.stem.split("-") for f in folders)}
    return {name: version for name, version in versions.items() if name in CATALOG.packages}


@pytest.fixture(scope="module")
def answer(ask_airflow, installed):
    packages = [CATALOG.packages[name] for name in installed if "provider" in name]
    prefixes = [
        prefix for each in packages if each.version == installed[each.name] for prefix in each.prefixes
    ]
    modules = [module for prefix in prefixes for module in modules_below(prefix)]
    kinds = {"operators", "sensors", "transfers", "decorators"}
    homes = {facts.path.rpartition(".")[0] for facts in CATALOG.operators()}
    request = {
        "modules": [module for module in modules if module in homes or kinds & set(module.split("."))],
        "keywords": {facts.path: list(facts.parameters) for facts in CATALOG.operators()},
    }
    return {**ask_airflow("referee_operators.py", request), "modules": request["modules"]}


@pytest.fixture(scope="module")
def pairs(answer):
    classes = answer["classes"].items()
    return [
        (CATALOG.operator(path), real) for path, real in classes if path not in (BASE_OPERATOR, BASE_SENSOR)
    ]


def base_keywords(facts):
    roots = [BASE_OPERATOR, BASE_SENSOR] if facts.sensor else [BASE_OPERATOR]
    return {name for root in roots for name in CATALOG.operator(root).parameters}


def test_the_referee_has_the_catalogs_versions(installed):
    assert {"apache-airflow-providers-amazon", "apache-airflow-providers-google"} <= installed.keys()
    assert installed == {name: CATALOG.packages[name].version for name in installed}


@pytest.mark.long
def test_the_same_classes_are_operators(answer):
    imported = set(answer["modules"]) - answer["unimportable"].keys()
    catalogued = {facts.path for facts in CATALOG.operators() if facts.path.rpartition(".")[0] in imported}
    assert catalogued == answer["classes"].keys() - {BASE_OPERATOR, BASE_SENSOR}
    assert len(catalogued) > 900
    assert sum(real["built"] for real in answer["classes"].values()) > 0.85 * len(catalogued)


def test_bases(pairs):
    for facts, real in pairs:
        assert list(facts.bases) == real["bases"][: real["bases"].index(BASE_OPERATOR) + 1], facts.path


def test_templated_fields(pairs):
    for facts, real in pairs:
        assert sorted(facts.template_fields) == sorted(real["template_fields"]), facts.path
        assert sorted(facts.template_ext) == sorted(real["template_ext"]), facts.path


def test_parameters(pairs):
    faults = []
    for facts, real in pairs:
        for name, trial in real["keywords"].items():
            listed = name in facts.parameters or name in base_keywords(facts)
            if trial["accepted"] is not None and trial["accepted"] != listed and not facts.open_ended:
                faults.append((facts.path, name, trial["accepted"]))
        if real["takes_strangers"] and not facts.open_ended:
            faults.append((facts.path, "takes any keyword"))
    assert faults == []


def test_required_parameters(pairs):
    faults = []
    for facts, real in pairs:
        required = {name for name, parameter in facts.parameters.items() if parameter.required}
        # A constructor that rejects the made-up values may do so before its base asks for more.
        if not (required == set(real["required"]) if real["built"] else required >= set(real["required"])):
            faults.append((facts.path, required ^ set(real["required"])))
    assert faults == []


def test_literal_defaults(pairs):
    faults = [
        (facts.path, name, parameter.default, real["defaults"][name])
        for facts, real in pairs
        for name, parameter in facts.parameters.items()
        if name in real["defaults"] and not parameter.required and parameter.computed is None
        if repr(plain(parameter.default)) != real["defaults"][name]
    ]
    assert faults == []


def test_every_argument_that_reaches_a_templated_field_is_known_to(pairs):
    faults = [
        (facts.path, name, field)
        for facts, real in pairs
        for name, trial in real["keywords"].items()
        for field in trial.get("feeds", ())
        if field not in facts.attributes or name not in facts.attributes[field].parameters
    ]
    assert faults == []


def test_verbatim_attributes_hold_their_argument(pairs):
    faults = [
        (facts.path, field)
        for facts, real in pairs
        for field, attribute in facts.attributes.items()
        if attribute.verbatim and (trial := real["keywords"].get(attribute.parameters[0]))
        if field in trial.get("stored", ()) and field not in trial["held_by"]
    ]
    assert faults == []


def test_scheduling_fields(pairs, answer):
    faults = []
    for facts, real in pairs:
        usual = answer["classes"][BASE_SENSOR if facts.sensor else BASE_OPERATOR]["fields"]
        expected = {**usual, **facts.presets, **facts.forced}
        for name in real["fields"].keys() & base_keywords(facts):
            is_predictable = name not in facts.computes or name in facts.attributes
            if (
                is_predictable
                and name not in real["required"]
                and plain(expected[name]) != real["fields"][name]
            ):
                faults.append((facts.path, name, real["fields"][name]))
    assert faults == []


def plain(value):
    if isinstance(value, set | frozenset):
        return sorted(value)
    return value.total_seconds() if isinstance(value, timedelta) else value


@pytest.mark.long
def test_names_of_airflow_itself(ask_airflow, installed):
    def claim(path):
        symbol = CATALOG.resolve(path)
        absent = CATALOG.package_of(symbol.path) not in {None, *installed}
        return {
            "needs_absent_provider": absent,
            "kind": symbol.kind,
            "path": symbol.path,
            "value": canonical(symbol.value),
        }

    modules = [*modules_below("airflow"), *modules_below("airflow.providers.common.compat")]
    request = {
        module: {name: claim(f"{module}.{name}") for name in CATALOG.names(module)} for module in modules
    }
    result = ask_airflow("referee_names.py", request)
    assert {path: fault for path, fault in result["faults"].items() if path not in CONDITIONAL} == {}
    assert result["checked"] > 5000
    assert len(result["unimportable"]) < 5, result["unimportable"]
