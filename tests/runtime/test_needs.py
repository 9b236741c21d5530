"""Where a value must be concrete, it is what Python gives under the pins, and the need is on record."""

import pytest

# Each snippet, its value, and the variables that were assumed.
DECIDED = {
    "v = 1\nif U is None: v = 2": (2, "U"),
    "v = isinstance(U, str)": (False, "U"),
    "v = 1\nif f'out/{dt.date.today()}' and v: v = 2": (2, ""),
    "v = 1\nif f'{U or str()}': v = 2": (1, "U"),
    "v = hasattr(P, 'upper')": (True, "P"),
    "match P:\n  case 'prod': v = 1\n  case _: v = 2": (1, "P"),
    "v = {'prod': 1}[P]": (1, "P"),
    "v = {'prod': 1}.get(U, 3)": (3, "U"),
    "v = 'prod' in [P]": (True, "P"),
    "v = list(filter(None, [U, 'a']))": (["a"], "U"),
    "v = [1 for _ in range(int(N))]": ([1, 1, 1], "N"),
    "def f(**k): return list(k)\nv = f(**json.loads(J))": (["a"], "J"),
    "try: v = os.environ['U']\nexcept KeyError: v = 0": (0, "U"),
    "try: v = U.lower()\nexcept: v = 0": (0, "U"),
    "with contextlib.suppress(KeyError): v = 0; v = os.environ['U']": (0, "U"),
    "try: int(P); v = 1\nexcept ValueError: v = 0": (0, "P"),
    "try: int(N); v = 1\nexcept ValueError: v = 0": (1, "N"),
    "x = json.loads(J)\ntry: x['a']; v = 1\nexcept KeyError: v = 0": (1, "J"),
    "try: a, v = P.split(':')\nexcept ValueError: v = 0": (0, "P"),
    "try: a, v = P\nexcept ValueError: v = 0": (0, "P"),
    "class E(str, enum.Enum): A = os.getenv('U', 'a')\nv = E.A.value": ("a", "U"),
    "class E(enum.IntEnum): A = int(N)\nv = E.A.value": (3, "N"),
    "class E(enum.Enum): prod = 1\nv = E[P].value": (1, "P"),
    "class E(enum.Enum): A = 'prod'\nv = 0\nif E(P) is E.A: v = 1": (1, "P"),
    "x = json.loads(J); copy.deepcopy(x)['b'] = 1; v = len([*x])": (1, "J"),
    "x = y = json.loads(J); x |= {'b': 1}; v = len([*y])": (2, "J"),
    "x = y = P.split(); x += ['b']; v = len([*y])": (2, "P"),
}
# Each snippet, the rule that refuses its last line, and words of the message or the help.
REFUSED = {
    "v = [*os.environ['U']]": ("runtime-shape", '`compile: {env: {U: "..."}}`'),
    "v = [*Variable.get('k')]": ("runtime-shape", '`compile: {variables: {k: "..."}}`'),
    "v = range(int(P))": ("runtime-shape", "correct the pin"),
    "v = range(dt.date.today().day)": ("runtime-shape", "the clock"),
    "v = [*Path('OUTSIDE').iterdir()]": ("runtime-shape", "outside the project"),
    "v = hasattr(acme, 'x')": ("runtime-shape", "`acme`"),
    "v = {'x': []}; acme.fill(v['x'])\nif v['x']: pass": ("runtime-shape", "acme.fill"),
    "import zipfile; v = [*zipfile.Path(os.environ['U']).iterdir()]": ("runtime-shape", "`U` has no pin"),
    "v = acme.a() >> acme.b()": ("opaque-structure", "wired like a task"),
    "v = acme.build(dag_id='a')": ("opaque-structure", "`dag_id=`"),
    "v = acme.build(globals())": ("opaque-structure", "`globals()`"),
    "@acme.traced\ndef f(): pass\nv = f()": ("opaque-structure", "its decorator"),
}
TAKEN_TO_SUCCEED = [
    f"try: {call}; v = 1\nexcept Exception: v = 0" for call in ("acme.load()", "open('OUTSIDE/kept')")
]
# A task with no function of its own, which would otherwise be built from the artifact alone.
EMPTY = (
    "\nfrom airflow.providers.standard.operators.empty import EmptyOperator"
    "\nPythonOperator = lambda **k: EmptyOperator(task_id=f't{v}')"
)
SNIPPETS = [*DECIDED, *REFUSED, *(snippet + EMPTY for snippet in ["v = 1", *TAKEN_TO_SUCCEED])]


@pytest.mark.parametrize("snippet", DECIDED)
def test_a_need_is_recorded(outcomes, snippet):
    outcome = outcomes[snippet]
    assert (outcome.value, outcome.assumed) == DECIDED[snippet]
    assert outcome.rules == ["assumed-unset"] * (outcome.assumed == "U")


@pytest.mark.parametrize("snippet", REFUSED)
def test_a_refusal_is_located_and_names_its_cause(outcomes, snippet):
    rule, words = REFUSED[snippet]
    document, [diagnostic] = outcomes[snippet]
    assert (document, diagnostic["rule"], diagnostic["line"]) == (None, rule, 2 + snippet.count("\n"))
    assert words in diagnostic["message"] + diagnostic["help"]


@pytest.mark.parametrize("snippet", TAKEN_TO_SUCCEED)
def test_a_try_around_a_call_that_is_not_made_needs_the_source(outcomes, snippet):
    task = outcomes[snippet + EMPTY].task
    assert (task["task_id"], task["from_source"]) == ("t1", True)
    assert "from_source" not in outcomes["v = 1" + EMPTY].task
