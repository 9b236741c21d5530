"""A value is known or unknown. Code that isn't run leaves unknown what it may have changed, and no more."""

import pytest

TASK = "from airflow.providers.standard.operators.empty import EmptyOperator\n"
UNKNOWN = [
    "x = {'a': 1}; kept = acme.merge(x); v = x['a']",
    "b = io.StringIO(); acme.frame().to_csv(b); v = b.getvalue()",
    "class C: pass\nc = C(); c.n = 1; acme.fill([c]); v = c.n",
    "rest = iter('ab'); acme.first(rest); v = next(rest)",
    "seen = []; acme.each(lambda one: seen.append(one)); v = len(seen)",
    "n = 0\ndef count():\n  global n; n += 1\nacme.each(count); v = n",
    "class Colour(acme.Choices): RED = 'red', 'Red'\nv = f'{Colour.RED}'",
    "class Colour(acme.Choices): RED = 'red', 'Red'\nv = vars(Colour)['RED']",
    "import requests; seen = []\n@requests.on\ndef note(): seen.append(1)\nrequests.Session(); v = len(seen)",
    "v = isinstance(acme.Table(), dict)",
    "v = isinstance({}, acme.Mapping)",
    "v = acme.String == acme.Text",
    "v = 1 if acme.False_ else 0",
    "v = {200: 'ok'}.get(acme.codes.ok)",
    "v = {acme.A, acme.B}",
    "v = dt.datetime.fromtimestamp(0).hour",
    "v = os.path.abspath('a')",
    "import dotenv; dotenv.load_dotenv(override=True); v = os.getenv('P')",
    "try: acme.connect(); v = 'up'\nexcept OSError: v = 'down'",
    "v = 'down'\nwith contextlib.suppress(OSError): acme.connect(); v = 'up'",
    "match json.loads(J):\n  case {'a': v}: pass",
    "c = configparser.ConfigParser({'p': P}); v = c['DEFAULT']['p']",
]
KNOWN = {
    "x = {'a': 1}; acme.merge(dict(x)); v = x['a']": 1,
    "names = {'a': 'b'}; acme.each(lambda one: names[one].upper()); v = list(names)": ["a"],
    "names = ['a']; acme.each(names.index); v = names": ["a"],
    "class Job(acme.Model):\n  def name(self): return NAMES[0]\nNAMES = ['a']; Job(); v = NAMES": ["a"],
    "try: acme.connect()\nexcept OSError: pass\nv = 1": 1,
    "v = dt.datetime.fromtimestamp(0, dt.UTC).hour": 0,
    "os.environ['AIRFLOW_VAR_K'] = 'a'; v = [one for one in Variable.get('k')] and 1": 1,
    "import jinja2; v = jinja2.FileSystemLoader(Path(__file__).parent).load(jinja2.Environment(), 'query.txt').render()": "select $P",
    "v = sorted({'b', 'a'})": ["a", "b"],
    # Outside a DAG, an operator belongs to none.
    TASK + "acme.on_error(lambda: EmptyOperator(task_id='a')); v = 1": 1,
}
FINDINGS = {
    TASK + "with DAG('other'): tasks = acme.each(lambda n: EmptyOperator(task_id=n))": "opaque-structure",
    "class P(acme.Model):\n  def build(self): return DAG('other')\nP().build()": "opaque-structure",
    TASK + "with DAG('other'), acme.Group('g'): EmptyOperator(task_id='a')": "opaque-structure",
    "with DAG('other'): made = acme.make_tasks()": "assumed-call",
    "try: acme.connect(); n = 1\nexcept OSError: n = 2\nd = DAG(f'other{n}')": "assumed-call",
    "d = DAG('other', catchup=os.path.exists('absent'))": "assumed-working-directory",
    "d = DAG('other', description=list({'a', 'b', 'c'})[1])": "unstable-dag",
    "d = DAG('other', description=os.listdir(os.path.dirname(__file__))[0])": "unstable-dag",
    "import multiprocessing; multiprocessing.Pool(2).map(str, [1])": "top-level-side-effect",
    "import concurrent.futures as f\nwith f.ProcessPoolExecutor() as p: p.submit(str).result()": "top-level-side-effect",
}
# DAG ids must differ across the files.
FINDINGS = {
    f"{code.replace('other', f'other_{at}')}\nv = 1": rule for at, (code, rule) in enumerate(FINDINGS.items())
}
SNIPPETS = [*UNKNOWN, *KNOWN, *FINDINGS]


@pytest.mark.parametrize("snippet", UNKNOWN)
def test_it_is_a_run_time_value(outcomes, snippet):
    assert (list(outcomes[snippet].value), outcomes[snippet].rules) == (["$runtime"], [])


@pytest.mark.parametrize("snippet", KNOWN)
def test_it_stays_known(outcomes, snippet):
    assert (outcomes[snippet].value, outcomes[snippet].rules) == (KNOWN[snippet], [])


@pytest.mark.parametrize("snippet", FINDINGS)
def test_a_shape_that_depends_on_it_gets_a_finding(outcomes, snippet):
    assert outcomes[snippet].rules == [FINDINGS[snippet]]
    if FINDINGS[snippet].startswith("assumed-"):
        assert outcomes[snippet].document["assumes"].keys() & {"calls", "host"}
