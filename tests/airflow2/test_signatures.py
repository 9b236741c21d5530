"""What an Airflow 2 name is mapped to takes the arguments of the real definition in 2.11, in its order."""

import inspect
import json
import subprocess
from pathlib import Path

import pytest

from leoflow_artifact.airflow import airflow2
from leoflow_artifact.airflow.airflow2 import differences, table
from leoflow_compiler.catalog import Catalog
from leoflow_compiler.catalog.airflow2 import OLD_FOLDER, Airflow2Catalog
from leoflow_shim.api import dag, legacy, names, taskflow
from leoflow_shim.core.session import session
from leoflow_shim.imports.exports import modelled

AUTHORING_MODULES = (
    *("airflow.models.dag", "airflow.models.baseoperator", "airflow.models.param", "airflow.models.xcom_arg"),
    *("airflow.datasets", "airflow.decorators", "airflow.decorators.base", "airflow.sensors.base"),
    *("airflow.utils.task_group", "airflow.utils.edgemodifier", "airflow.utils.timezone"),
    *("airflow.timetables.trigger", "airflow.timetables.interval", "airflow.timetables.events"),
    *("airflow.timetables.datasets", "airflow.timetables.simple", "airflow.utils.template"),
)
# Importing these takes longer than all the rest, and their catalog is read from their own source.
SLOW_PROVIDERS = ("airflow.providers.google.", "airflow.providers.amazon.", "airflow.providers.cncf.")
BASE_OPERATOR = "airflow.models.baseoperator.BaseOperator"
BASE_SENSOR = "airflow.sensors.base.BaseSensorOperator"


@pytest.fixture(scope="module")
def targets():
    """What each Airflow 2 name leads to."""
    old = Catalog(OLD_FOLDER)
    candidates = {*table.NAMES, *table.FUNCTIONS}
    candidates.update(facts.path for facts in old.operators() if ".providers." not in facts.path)
    for module in (*AUTHORING_MODULES, *table.MODULES):
        candidates.update(f"{module}.{name}" for name in old.names(module) if not name.startswith("_"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(session, "catalog", Airflow2Catalog(None, {}), raising=False)
        patch.setattr(session, "airflow2_rules", True)
        found = {dotted: names.target_of(dotted) for dotted in sorted(candidates)}
    return {
        dotted: target
        for dotted, target in found.items()
        if target and not target.symbol.path.startswith(SLOW_PROVIDERS)
    }


@pytest.fixture(scope="module")
def real(targets, airflow2_python, airflow_env):
    finished = subprocess.run(
        [airflow2_python, "-P", Path(__file__).with_name("real_signatures.py")],
        input=json.dumps(list(targets)),
        env=airflow_env,
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(finished.stdout.splitlines()[-1])


@pytest.mark.long
def test_operators_take_the_same_keywords(targets, real):
    catalog = Airflow2Catalog(None, {})
    common = {*real[BASE_OPERATOR]["keywords"], *real[BASE_SENSOR]["keywords"]}
    wrong, compared = {}, 0
    for dotted, signature in real.items():
        symbol, move = targets[dotted]
        if not signature["is_operator"] or symbol.path.startswith("airflow.sdk."):
            continue
        # Airflow builds these itself, with arguments that no DAG file gives.
        if "._" in dotted or dotted.startswith(("airflow.decorators.", "airflow.serialization.")):
            continue
        compared += 1
        facts = catalog.operator(symbol.path)
        if facts is None:
            wrong[dotted] = f"leads to the {symbol.kind} {symbol.path}"
            continue
        theirs = dict.fromkeys(set(signature["keywords"]) - common)
        if move:
            theirs = airflow2.moved_arguments(move, theirs, {})
        theirs = airflow2.renamed(theirs, airflow2.renames_for([facts.path, *facts.bases]))
        unlike = theirs.keys() - facts.parameters.keys()
        # A provider's release is the project's choice, so another one may take more.
        if catalog.package_of(symbol.path) in (None, "apache-airflow-providers-standard"):
            unlike |= facts.parameters.keys() - theirs.keys()
        if unlike - common:
            wrong[dotted] = sorted(unlike - common)
    assert wrong == {}
    assert compared > 50


def test_the_authoring_api_takes_the_same_arguments(targets, real):
    wrong, compared = {}, 0
    for dotted, signature in real.items():
        symbol, move = targets[dotted]
        stand_in = modelled(symbol.path) or legacy.STAND_INS.get(symbol.path)
        if not callable(stand_in) or signature["is_operator"] or _is_internal(dotted):
            continue
        # One that only passes its arguments on has no names to compare.
        if not signature["keywords"] or stand_in is taskflow.task:
            continue
        compared += 1
        positions, keywords = _signature_on_airflow_2(stand_in)
        renames = move.renamed if move else {}
        theirs = {renames.get(name, name) for name in signature["keywords"]}
        in_order = [renames.get(name, name) for name in signature["positions"]]
        if positions != in_order:
            wrong[dotted] = (positions, in_order)
        elif keywords is not None and keywords != theirs:
            wrong[dotted] = keywords ^ theirs
    assert wrong == {}
    assert compared > 30


def _is_internal(dotted):
    """Classes whose instances Airflow builds, and a DAG file only gets."""
    name = dotted.rpartition(".")[2]
    return name in {
        *("MappedOperator", "AbstractOperator", "XComArg", "PlainXComArg", "DagParam", "ArgNotSet"),
        *("TriggerRule", "DagContext", "TaskGroupContext", "BaseDataset", "ContextWrapper"),
    }


def _signature_on_airflow_2(stand_in):
    """The names that may be given by position, and all that it takes, or None if it passes any on."""
    name = getattr(stand_in, "__name__", "")
    parameters = inspect.signature(stand_in).parameters.values()
    positions = [one.name for one in parameters if one.kind == one.POSITIONAL_OR_KEYWORD]
    keywords = {*positions, *(one.name for one in parameters if one.kind == one.KEYWORD_ONLY)}
    if name in differences.POSITIONS:
        first = {"Asset": "uri", "dag": "dag_id"}.get(name, positions[0])
        positions = [first, *differences.POSITIONS[name]]
    if name in ("DAG", "dag"):
        return positions, {"dag_id", *dag.ARGUMENTS, *table.DAG_ARGUMENTS} - differences.NEW_ARGUMENTS["DAG"]
    if any(one.kind == one.VAR_KEYWORD for one in parameters):
        return positions, None
    return positions, keywords - differences.NEW_ARGUMENTS.get(name, set())
