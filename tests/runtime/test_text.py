"""Neither a file's layout nor the version of Python shows in its artifact."""

import pytest

# Spellings that a formatter, or another Python, would turn into each other.
ALIKE = [
    ("v = os.environ['U']+'a'", 'v = (\n  os.environ[ "U" ]  # why\n  + "a"\n)'),
    ("v = f'a{U}b'", "v = (f'a' f'{ U }'\n  'b')"),
    ("v = acme.f(0xff, 1_000, u'a', [1,],)", "v = acme.f(255, 1000, 'a', [1])"),
    ("v = (U or P) if (N) else (None)", "v = U or P if N else None"),
    ("def f():\n  '''a\n  b  '''\nv = f.__doc__", 'def f():\n    """a\n    b"""\nv = f.__doc__'),
    ("v = [acme.f(lambda: 1) for _ in 'a']", "v = [acme.f(lambda: 1)]"),
    ("v = [lambda: 1 for _ in 'a']", "v = [lambda: 1]"),
]
SNIPPETS = [snippet for pair in ALIKE for snippet in pair]


@pytest.mark.parametrize("pair", ALIKE)
def test_spellings_give_the_same_value(outcomes, pair):
    first, second = (
        str(outcomes[text].value).replace(outcomes[text].document["dag_id"], "") for text in pair
    )
    assert first == second
