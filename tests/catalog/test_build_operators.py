import textwrap
from datetime import timedelta

import pytest

from leoflow_shim.core.facts import Attribute, Parameter

PRELUDE = """
import other
from datetime import timedelta
from airflow.configuration import conf
from airflow.sdk import BaseOperator, BaseSensorOperator, TriggerRule
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.version_compat import AIRFLOW_V_3_0_PLUS

LIMIT = 10

class Query(BaseOperator):
    template_fields = ("sql",)
    def __init__(self, *, sql, conn_id="db", **kwargs):
        super().__init__(**kwargs)
        self.sql = sql
        self.conn_id = conn_id
"""
UP = "super().__init__(**kwargs)"


@pytest.fixture
def facts_of(catalog_of):
    def facts(source):
        return catalog_of(ops=PRELUDE + textwrap.dedent(source)).operator("acme.ops.Op")

    return facts


@pytest.fixture
def constructed(facts_of):
    def facts(parameters, *lines, base="BaseOperator"):
        body = "".join(f"\n        {line}" for line in lines)
        return facts_of(f"class Op({base}):\n    def __init__(self, {parameters}):{body}")

    return facts


def test_parameters_follow_kwargs_up(constructed):
    facts = constructed(
        "a, b=LIMIT, c=other.c(), deferrable=conf.getboolean('operators', 'default_deferrable'), **kwargs",
        "self.d = kwargs.pop('d', 1)",
        UP,
        "self.late = kwargs.pop('late', 1)",
        base="Query",
    )
    assert facts.parameters == {
        "a": Parameter(required=True),
        "b": Parameter(default=10),
        "c": Parameter(computed="other.c()"),
        "deferrable": Parameter(default=False, from_setting=True),
        "d": Parameter(default=1),
        "sql": Parameter(required=True),
        "conn_id": Parameter(default="db"),
    }
    assert not facts.open_ended
    assert facts.defers == "switch"


def test_what_a_subclass_passes_itself_is_no_parameter(constructed):
    facts = constructed("query, **kwargs", "super().__init__(sql=query, conn_id='x', **kwargs)", base="Query")
    assert list(facts.parameters) == ["query"]
    assert facts.attributes == {"sql": Attribute(("query",))}


def test_a_base_from_the_shipped_catalog(constructed):
    facts = constructed(
        "script, **kwargs", "super().__init__(bash_command=script, **kwargs)", base="BashOperator"
    )
    assert "bash_command" not in facts.parameters
    assert facts.parameters["skip_on_exit_code"] == Parameter(default=99)
    assert facts.attributes["bash_command"] == Attribute(("script",))
    assert facts.template_ext == (".sh", ".bash")
    assert not facts.open_ended


def test_a_mixin_with_a_constructor(facts_of):
    facts = facts_of("""
        class Mixin:
            def __init__(self, *, region=None, **kwargs):
                super().__init__(**kwargs)
                self.region = region
        class Op(Mixin, Query): ...
    """)
    assert list(facts.parameters) == ["region", "sql", "conn_id"]


@pytest.mark.parametrize(
    ("base", "lines"),
    [
        ("BaseOperator", ["super().__init__(task_id=kwargs['task_id'])"]),
        ("BaseOperator", ["other.take_some(kwargs)", UP]),
        ("BaseOperator", ["super().__init__(**{k: v for k, v in kwargs.items() if k[0] != 'x'})"]),
        ("other.Mixin, BaseOperator", [UP]),
    ],
)
def test_keywords_that_cannot_be_followed_leave_it_open(constructed, base, lines):
    assert constructed("**kwargs", *lines, base=base).open_ended


@pytest.mark.parametrize(
    ("lines", "attribute"),
    [
        (["self.x = a"], Attribute(("a",))),
        (["local = a", "self.x = local"], Attribute(("a",))),
        (["self.x = a or {}"], Attribute(("a",), fallback={})),
        (["if a is None:", "    a = []", "self.x = a"], Attribute(("a",), fallback=[])),
        (["self.x = True if a is None else a"], Attribute(("a",), verbatim=False)),
        (["self.x = a or other.default()"], Attribute(("a",), verbatim=False)),
        (["self.x = a or b"], Attribute(("a", "b"), verbatim=False)),
        (["self.x = []", "self.x.append(b)"], Attribute(("b",), verbatim=False)),
        (["if b:", "    raise ValueError", "self.x = a"], Attribute(("a",))),
    ],
)
def test_where_arguments_land(constructed, lines, attribute):
    assert constructed("a=None, b=None, **kwargs", UP, *lines).attributes["x"] == attribute


@pytest.mark.parametrize(
    ("lines", "keeping"),
    [
        (["self.x = a"], "same"),
        (["self.x = {} if a is None else a"], "same"),
        (["self.x = a or {}"], "nonempty"),
        (["if not a:", "    a = None", "self.x = a"], "nonempty"),
        (["self.x = dict(a or {})"], "copy"),
        (["self.x = list(a) if a else []"], "copy"),
        (["self.x = {**a}"], "copy"),
        (["self.x = a.copy()"], "copy"),
        (["self.x = copy.deepcopy(a)"], "deepcopy"),
        (["self.x = a", "self.x['key'] = 1"], "modified"),
        (["self.x = dict(a)", "self.x['key'] = 1"], None),
        (["self.x = a", "self.count = len(a)"], None),
        (["self.x = a if b else list(a)"], None),
        (["other.use(a)"], None),
    ],
)
def test_what_is_kept_of_an_argument(constructed, lines, keeping):
    assert constructed("a=None, b=None, **kwargs", UP, *lines).keeps.get("a") == keeping


def test_arguments_are_followed_through_methods_and_properties(facts_of):
    facts = facts_of("""
        class Op(BaseOperator):
            template_fields = ("path",)
            def __init__(self, target, **kwargs):
                super().__init__(**kwargs)
                self._keep(target)
            def _keep(self, value):
                self._path = value
            @property
            def path(self):
                return self._path
    """)
    assert facts.attributes["path"] == facts.attributes["_path"] == Attribute(("target",))


def test_base_arguments(constructed):
    facts = constructed(
        "mode='reschedule', **kwargs",
        "kwargs.setdefault('retry_delay', timedelta(seconds=5))",
        "super().__init__(mode=mode, trigger_rule=TriggerRule.ALL_DONE, **kwargs)",
        "self.retries = 3",
        "self.pool = other.pool()",
        base="BaseSensorOperator",
    )
    assert facts.sensor
    assert facts.parameters == {}
    assert facts.presets == {"mode": "reschedule", "retry_delay": timedelta(seconds=5)}
    assert facts.forced == {"trigger_rule": "all_done", "retries": 3}
    assert facts.computes == ("pool",)
    assert "pool" not in facts.attributes


def test_a_computed_base_argument_names_what_sets_it_off(constructed):
    facts = constructed("fast=False, unrelated=1, **kwargs", "if fast:", "    kwargs['retries'] = 0", UP)
    assert facts.computes == ("retries",)
    assert facts.attributes["retries"] == Attribute(("fast",), verbatim=False)


def test_a_base_name_taken_for_another_purpose(constructed):
    facts = constructed("retries=5, **kwargs", UP, "self.api_retries = retries")
    assert facts.parameters == {"retries": Parameter(default=5)}
    assert facts.attributes == {"api_retries": Attribute(("retries",))}
    assert (facts.presets, facts.forced, facts.computes) == ({}, {}, ())


@pytest.mark.parametrize(
    ("expression", "fields"),
    [
        ("(*Query.template_fields, 'b')", ("sql", "b")),
        ("Query.template_fields + ('b',)", ("sql", "b")),
        ("tuple({'z', 'b'} | set(Query.template_fields))", ("b", "sql", "z")),
        ("'b'", ("b",)),
    ],
)
def test_template_fields_are_computed(facts_of, catalog_of, expression, fields):
    assert facts_of(f"class Op(Query):\n    template_fields = {expression}").template_fields == fields
    assert catalog_of.problems == []


def test_template_fields_that_cannot_be_computed_are_reported(facts_of, catalog_of):
    assert facts_of("class Op(Query):\n    template_fields = other.fields('b')").template_fields == (
        "b",
        "sql",
    )
    assert "acme.ops.Op.template_fields" in catalog_of.problems[0]


@pytest.mark.parametrize(
    ("statement", "defers"),
    [
        ("self.defer()", "always"),
        ("self.hand_over()", "always"),
        ("if not self.done(): self.defer()", "always"),
        ("if self.wait: self.defer()", None),
        ("if not AIRFLOW_V_3_0_PLUS: self.defer()", None),
        ("return 1", None),
    ],
)
def test_deferral_without_a_switch(facts_of, statement, defers):
    facts = facts_of(f"""
        class Op(BaseOperator):
            def __init__(self, wait=False, **kwargs):
                super().__init__(**kwargs)
                self.wait = wait
            def hand_over(self):
                self.defer()
            def execute(self, context):
                {statement}
    """)
    assert facts.defers == defers


def test_a_subclass_that_forces_the_switch_always_defers(facts_of):
    facts = facts_of("""
        from airflow.providers.standard.sensors.filesystem import FileSensor
        class Op(FileSensor):
            def __init__(self, **kwargs):
                super().__init__(deferrable=True, **kwargs)
    """)
    assert facts.defers == "always"
    assert "deferrable" not in facts.parameters


def test_two_bases_from_the_shipped_catalog(facts_of):
    facts = facts_of("""
        from airflow.sdk import BaseBranchOperator
        class Op(BaseBranchOperator, BashOperator): ...
    """)
    assert facts.parameters["bash_command"].required
    assert "bash_command" in facts.template_fields
    assert facts.skips == "branch"
