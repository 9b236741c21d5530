from hypothesis import given, settings
from hypothesis import strategies as st

from leoflow_compiler.analysis import jinja

PIECES = [
    "{{ ",
    " }}",
    "{{ a(1) }}",
    "{{ b | up('x') -}}",
    "{{ c[ }}",
    "{% if d %}",
    "{% endif %}",
    "{#",
    "#}",
]
PIECES += ["select ", "\n", "\r\n", "'", '"', "\\", "{", "}", "ti.xcom_pull('t')"]


@settings(derandomize=True, max_examples=1000, database=None, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_leaving_out_the_prose_changes_nothing_that_is_read(text):
    ours, whole = jinja._parse(jinja._without_prose(text)), jinja._parse(text)
    assert ours == whole
