"""The readers of values, dag.json and leoflow.yaml take their input, or refuse it with a cause."""

import contextlib
import io
import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from leoflow_artifact.document import from_document, render
from leoflow_artifact.model import Schedule
from leoflow_artifact.values import TAGS, Encoder, decode, walk
from leoflow_compiler.core.artifact_file import parse_artifact
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.schema import load_schema
from leoflow_compiler.project.config.load import load_config
from leoflow_compiler.tools.diff import markdown_view, text_view
from leoflow_compiler.tools.diff.compare import compare
from leoflow_compiler.tools.diff.sides import Side
from leoflow_compiler.tools.graph import mermaid_view
from leoflow_compiler.tools.graph.picture import picture_of
from leoflow_runner.core.errors import BadRequest
from leoflow_runner.core.preflight import check_conf
from leoflow_runner.engines.dispatch import plain_interval

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
GOLDEN = Path(__file__).parents[2] / "golden"
ARTIFACTS = [path.read_text() for path in sorted(GOLDEN.glob("*/expected/*.json"))]

keys = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(st.characters()),
    st.sampled_from(sorted(TAGS)),
    st.binary(),
    st.decimals(allow_nan=False),
    st.uuids(),
    st.dates(),
    st.times(),
    st.datetimes(),
    st.timedeltas(),
)
values = st.recursive(
    keys | st.sets(keys) | st.frozensets(keys),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner),
    max_leaves=6,
)
odd = st.sampled_from([None, True, -1, 1e308, 10**400, "", "..", "\0", "\ud800", [], {}, [[]], {"a": 1}])
odd_json = odd | st.dictionaries(st.sampled_from(sorted(TAGS)), odd, min_size=1, max_size=1)


@seeded
@given(values)
def test_a_value_comes_back_from_its_bytes(value):
    written = render({"value": Encoder().encode(value)}).encode()
    back = decode(json.loads(written)["value"])
    assert (back, type(back)) == (value, type(value))


@seeded
@given(st.sampled_from(ARTIFACTS), st.data())
def test_an_artifact_that_is_accepted_can_be_drawn_and_compared(text, data):
    document = json.loads(text)
    holder = data.draw(st.sampled_from([one for one in walk(document) if one and type(one) is dict]))
    holder[data.draw(st.sampled_from(sorted(holder)))] = data.draw(odd_json)
    try:
        new = from_document(parse_artifact(json.dumps(document).encode(), "dag.json"))
    except UsageError as error:
        assert str(error).startswith("dag.json can't be read: ")
        return
    old = from_document(json.loads(text))
    assert mermaid_view.render(picture_of(new))
    for view in (text_view, markdown_view):
        view.write(compare(Side({old.dag_id: old}), Side({new.dag_id: new})), io.StringIO())


def artifact(task=None, **fields):
    task = {"task_id": "a", "type": "empty", "operator_class": "x.Y", **(task or {})}
    document = {"schema_version": "2.0", "dag_id": "d", "source": "d.py", "schedule": {"kind": "none"}}
    return json.dumps({**document, "dependencies": [], "tasks": [task], **fields}).encode()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (artifact({"args": {"$file": 1}}), "in place of arguments"),
        (artifact({"mapping": {"kind": "expand", "over": "a"}}), "in place of arguments"),
        (artifact({"mapping": {"kind": "expand_kwargs", "over": {"$xcom": 1}}}), "malformed value"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_artifact_is_refused(data, cause):
    with pytest.raises(UsageError, match=cause):
        parse_artifact(data, "dag.json")


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
CONFIGS = {
    "invalid YAML": b"connectors: [aws,",
    "cannot start any token": b"pools:\n\tdb: 1",
    "not UTF-8": "features: []".encode("utf-16"),
    "or is too large": BOMB.encode(),
    "contains itself": b"tags: &a [*a]",
    "nested too deeply": b"[" * 1000,
    "an escape or a directive": rb'import_roots: ["\U00110000"]',
    "can't be read": b"min_idle_workers: 0x" + b"f" * 5000,
    "a key is empty": b'tasks: {"": {retries: a}}',
}


@pytest.mark.parametrize("cause", CONFIGS)
def test_a_damaged_config_is_refused(project, cause):
    with pytest.raises(UsageError) as raised:
        load_config(str(project({"leoflow.yaml": CONFIGS[cause]}) / "leoflow.yaml"))
    assert cause in raised.value.diagnostics[0].message


yaml_scalars = st.sampled_from(
    ["~", "on", "-1", ".nan", "1:30", '""', "a", "*a", "&a x", "<<", '!!int ""', '"007"']
)
yaml_values = st.recursive(
    yaml_scalars,
    lambda inner: inner.map("[{}]".format) | st.builds("{{? {} : {}}}".format, yaml_scalars, inner),
    max_leaves=3,
)


@seeded
@given(
    st.sampled_from(sorted(load_schema("leoflow")["properties"])), yaml_values, st.none() | st.integers(0, 30)
)
def test_a_config_that_is_accepted_can_be_sent_to_a_worker(tmp_path, key, value, cut):
    (file := tmp_path / "leoflow.yaml").write_text(f"{key}: {value}"[:cut])
    with contextlib.suppress(UsageError):
        sent = json.dumps(vars(load_config(str(file))), allow_nan=False)
        assert json.loads(sent)["file"] == str(file)


def test_a_timeout_that_no_clock_can_hold_is_refused():
    with pytest.raises(UsageError, match="malformed value"):
        parse_artifact(artifact(options={"dagrun_timeout": 10**400}), "dag.json")


def test_a_dag_in_which_no_task_may_start_is_not_waited_for(project, leoflow):
    project({"dag.json": artifact(max_active_tasks=0)})
    finished = leoflow("run", "dag.json", "--dry-run")
    assert (finished.status, "max_active_tasks=0" in finished.stderr) == (1, True)


def test_a_params_schema_may_hold_a_project_path(tmp_path):
    param = {"default": {"$path": "a"}, "schema": {"enum": [{"$path": "a"}]}}
    dag = from_document(parse_artifact(artifact(params={"p": param}), "dag.json"))
    check_conf(dag, [], {}, str(tmp_path))
    with pytest.raises(BadRequest, match="is not one of"):
        check_conf(dag, [], {"p": "b"}, str(tmp_path))


def test_a_damaged_cron_expression_is_left_for_airflow_to_refuse():
    schedule = Schedule("cron", "often", timezone="UTC", data_intervals=True)
    assert plain_interval(schedule, "2025-01-01T00:00:00+00:00") is None
