"""Reading templates without compiling them."""

import subprocess
import sys

import jinja2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jinja2 import meta

from leoflow_compiler.check.jinja import read_template

PIECES = [
    "{{ ds }}",
    "{{params.a}}",
    "{{ day }}",
    "{",
    "}",
    "{{",
    "}}",
    "{#",
    "#}",
    "{%",
    " ",
    "\n",
    "x",
    "'",
]


@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_the_shortcut_for_plain_uses_agrees_with_jinja(text):
    reading = read_template(text)
    try:
        names = meta.find_undeclared_variables(jinja2.Environment().parse(text))
    except jinja2.TemplateSyntaxError:
        assert reading.error
    else:
        assert (reading.error, reading.names.keys()) == (None, names)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("{% set a, b = pair %}{{ a }}{{ b }}", {"pair"}),
        ("{% macro m(a, b=c) %}{{ a }}{{ varargs }}{% endmacro %}{{ m(range(2)) }}", {"c"}),
        ("{% import 'x' as x %}{% from 'y' import a, b as c %}{{ x.f(a, c, b) }}", {"b"}),
    ],
)
def test_names_that_a_template_binds_are_not_from_its_context(text, names):
    assert read_template(text).names.keys() == names


def test_plain_uses_need_no_jinja():
    script = (
        "import sys; from leoflow_compiler.check.jinja import read_template as read;"
        "print(*read('${A} {{ ds }} {{ params.day }}').names, 'jinja2' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "ds params False\n"
