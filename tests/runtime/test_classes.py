"""Classes as production code writes them."""

import pytest

P = {"$runtime": "os.environ.get('P')"}
ATTRS = "import attrs\n@attrs.define\nclass A: a: str\n@attrs.define\nclass B(A): b: str = attrs.field(default=P)\n"
INTERCEPTING = "class C:\n  def __getattribute__(self, name): return {}\nc = C(); c.a = 1; v = c.a"
VALUES = {
    ATTRS + "v = attrs.evolve(B('x'), a='y').a": "y",
    ATTRS + "v = B('x').b": P,
    INTERCEPTING.format("super().__getattribute__(name)"): 1,
    INTERCEPTING.format("object.__getattribute__(self, name)"): 1,
    "class C:\n  def __setattr__(self, k, x): super().__setattr__(k, x)\nc = C(); c.a = P; v = c.a": P,
    "class Row(acme.declarative_base()):\n  @staticmethod\n  def table(): return 'rows'\nv = Row.table()": "rows",
    "class A: n = 1\nclass B: n = 2\nclass C(A if P == 'prod' else B): pass\nv = C.n": 1,
}
# The rule, and words of the message or help.
REFUSED = {
    "@acme.model\nclass A: pass\nclass B(A): pass": ("runtime-shape", "`real_imports:`"),
    "class C:\n  __dict__ = property(lambda self: 1 / 0)\nv = C()": ("load-error", "ZeroDivisionError"),
    "import requests\nif requests.get('http://127.0.0.1:9').ok: v = 1": ("runtime-shape", "uses the network"),
    "import socket\nif socket.gethostname() == 'a': v = 1": ("runtime-shape", "an environment variable"),
}
INHERITED = ATTRS + "v = B('x', 'y')"
SNIPPETS = [*VALUES, *REFUSED, INHERITED]


@pytest.mark.parametrize("snippet", VALUES)
def test_it_gives_what_python_gives(outcomes, snippet):
    assert (outcomes[snippet].value, outcomes[snippet].rules) == (VALUES[snippet], [])


@pytest.mark.parametrize("snippet", REFUSED)
def test_a_refusal_names_its_cause(outcomes, snippet):
    rule, words = REFUSED[snippet]
    [error] = [found for found in outcomes[snippet].diagnostics if found["severity"] == "error"]
    assert error["rule"] == rule
    assert words in error["message"] + error["help"]


def test_an_object_shows_its_inherited_slots(outcomes):
    assert outcomes[INHERITED].value["$object"]["state"] == {"a": "x", "b": "y"}
