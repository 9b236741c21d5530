"""A run-time value passes through ordinary code into an argument, with nothing assumed."""

import pytest

P, U = "os.environ.get('P')", "os.environ.get('U')"
STAGE = "class Stage(enum.Enum): A = 'prod'\n"
CACHED = "@functools.lru_cache\ndef f(a): return [a]\n"
SHOWN = "class C:\n  def __repr__(self): return f'C({P})'\n"

# Each snippet, and how its expression ends.
SPREADS = {
    "v = (x := U) or 'd'": f"{U} or 'd'",
    "v = U or os.path.join('a', 'b')": f"{U} or 'a/b'",
    "v = int(U) if U else 5": f"int({U}) if {U} else 5",
    "try: v = int(U) if U else 5\nexcept TypeError: v = 0": f"int({U}) if {U} else 5",
    "v = U is None": f"({U} is None)",
    "v = P in ('a', 'b')": f"({P} in ('a', 'b'))",
    "v = P[::-1]": f"{P}[::-1]",
    "a, v = P.split('o')": f"{P}.split('o')[1]",
    "v = '%s' % P": f"'%s' % {P}",
    "v = ','.join(x.upper() for x in [P, 'a'])": f"','.join([{P}.upper(), 'A'])",
    "v = list(map(str.upper, [P]))[0]": f"{P}.upper()",
    "v = string.Template('$a').substitute(a=P)": f"(template='$a').substitute(a={P})",
    "v = textwrap.dedent(P)": f"textwrap.dedent({P})",
    "v = Path('a') / P": f"Path('a') / {P}",
    "v = Path(__file__).parent / P": f"Path('<project>') / {P}",
    "v = os.path.expandvars(Path(__file__).with_name('query.txt').read_text())": "os.path.expandvars('select $P')",
    "v = re.sub('[A-Z]', lambda m: os.getenv(m[0]), 'a U')": f"re.sub('[A-Z]', [{U}], 'a U')",
    "v = re.compile('U').sub(lambda m: os.getenv(m[0]), 'a U')": f".sub([{U}], 'a U')",
    "v = functools.partial(os.getenv, 'U')()": U,
    CACHED + "assert f(U) is f(U); v = f(U)[0]": U,
    "v = {**os.environ, 'A': '1'}": "{**os.environ, 'A': '1'}",
    "def f(*a, **k): return a[0] + k['b']\nv = f(*[P], **{'b': U})": f"{P} + {U}",
    "@dataclasses.dataclass(frozen=True)\nclass C: a: str = U\nv = dataclasses.asdict(C())['a']": U,
    "class E(enum.Enum): A = U\nv = E.A.value": U,
    STAGE + "v = Stage(P).name": f"Stage({P}).name",
    SHOWN + "v = repr(C())": ".C())",
    SHOWN + "v = '%s' % C()": ".C()",
    "import dotenv; dotenv.load_dotenv(); v = os.getenv('U')": U,
    "b = io.StringIO(); b.write(os.environ['U']); v = b.getvalue()": "write(os.environ['U'])).getvalue()",
    "c = configparser.ConfigParser(); c.read(os.environ['U']); v = c['s']": "read(os.environ['U']))['s']",
    # A call that isn't made may have changed what it was handed.
    "v = [1]; random.shuffle(v)": "[1] after random.shuffle([1])",
    "x = {}; acme.fill(x); v = x['k']": "({} after acme.fill({}))['k']",
    "x = []; acme.fill(x); v = x[:]": "([] after acme.fill([]))[:]",
    "x = []; acme.fill(x); v = x + [1]": "([] after acme.fill([])) + [1]",
    "x = {}; acme.fill(x); v = x | {'a': 1}": "({} after acme.fill({})) | {'a': 1}",
    "x = []; acme.fill(x); v = x == []": "([] after acme.fill([])) == []",
    "v = []; acme.fill({'a': v})": "[] after acme.fill({'a': []})",
    "v = x = {}; x |= acme.options()": "{} | acme.options()",
    "v = [1]; x = U or v; x.append(2)": f"[1] after ({U} or [1]).append(2)",
    "v = [1]; Variable.get('k', v).append(2)": "[1] after Variable.get('k', default=[1]).append(2)",
}
# Run-time values are near, but the result doesn't depend on them.
KNOWN = {
    "print(U); logging.info(f'{U}'); sys.stdout.write(f'{U}'); logging.Formatter(U); v = 1": 1,
    "b = io.StringIO(); print('a', file=b); v = b.getvalue()": "a\n",
    "os.environ['U'] = '1'; v = os.getenv('U')": "1",
    "v = acme.Client() is None": False,
    "v = sorted({'b': U, 'a': 1})": ["a", "b"],
    "v = min([{'n': 2, 'u': U}, {'n': 1}], key=lambda t: t['n'])": {"n": 1},
    "v = bool([U])": True,
    "v = re.sub('[ab]', lambda m: m[0].upper(), 'abc')": "ABc",
    STAGE + "v = Stage('prod').name": "A",
}
SNIPPETS = [*SPREADS, *KNOWN]


@pytest.mark.parametrize("snippet", SPREADS)
def test_an_argument_stays_symbolic(outcomes, snippet):
    outcome = outcomes[snippet]
    assert outcome.value["$runtime"].endswith(SPREADS[snippet])
    assert (outcome.task["from_source"], outcome.assumed, outcome.rules) == (True, "", [])


@pytest.mark.parametrize("snippet", KNOWN)
def test_what_does_not_depend_on_one_stays_concrete(outcomes, snippet):
    outcome = outcomes[snippet]
    assert (outcome.value, outcome.assumed, outcome.rules) == (KNOWN[snippet], "", [])
