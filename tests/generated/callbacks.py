"""The project's own code, called by a library."""

from generated.piece import CALLS, Piece, fill, rows, table

# Each defines `f`, which takes one argument and calls `effect`.
CALLABLES = table(r"""
    f = lambda _: effect()
    def f(_):\n    effect()
    def f(_, then=effect):\n    then()
    f = functools.partial(lambda then, _: then(), effect)
    class Own:\n    def method(self, _):\n        effect()\nf = Own().method
    class Own:\n    def __call__(self, _):\n        self.inner()\n    def inner(self):\n        effect()\nf = Own()
    class f:\n    def __init__(self, _):\n        effect()
    steps = {"go": effect}\ndef f(_):\n    steps["go"]()
    def f(_):\n    later()\ndef later():\n    effect()
    def f(_):\n    globals()["eff" + "ect"]()
    def f(_):\n    eval("effect()")
    holder = types.SimpleNamespace()\ndef f(_):\n    holder.go()\nholder.go = effect
    @functools.cache\ndef f(_):\n    effect()
""")
CALLERS = table(r"""
    pd.Series(["a"]).apply(f)
    pd.Series(["a"]).map(f)
    pd.Series(["a"]).pipe(lambda _: f(1))
    pd.DataFrame({"t": ["a"]}).assign(u=lambda _: f(1) and 1)
    np.vectorize(f, otypes=[object])(["a"])
    mi.consume(map(f, "a"))
    mi.consume(f(one) for one in "a")
    mi.map_reduce("a", keyfunc=f)
    list(mi.side_effect(f, "a"))
    mi.first([f])("a")
    requests.hooks.dispatch_hook("response", {"response": [f]}, "a")
    requests.Request("GET", "http://localhost/", auth=lambda sent: (f(1), sent)[1]).prepare()
    pydantic.TypeAdapter(typing.Annotated[str, pydantic.AfterValidator(lambda one: f(one))]).validate_python("a")
    str(functional.lazy(lambda: str(f(1)), str)())
""")
# Each calls `effect` once, though no function is among a call's arguments.
HOOKS = table(r"""
    class Job(pydantic.BaseModel):\n    def build(self):\n        effect()\nJob().build()
    class Job(pydantic.BaseModel):\n    def build(self):\n        effect()\nbuilt = [job.build() for job in [Job()]]
    class Job(pydantic.BaseModel):\n    def build(self):\n        effect()\nbuilt = Job.model_validate({}).build()
    class Job(pydantic.BaseModel):\n    def model_post_init(self, _):\n        effect()\njob = Job()
    class Job(pydantic.BaseModel):\n    @property\n    def built(self):\n        effect()\nbuilt = Job().built
    class Job(pydantic.BaseModel):\n    n: int\n    @pydantic.field_validator("n")\n    @classmethod\n    def check(cls, n):\n        effect()\njob = Job(n=1)
    class Job(pydantic.BaseModel):\n    n: typing.Any = pydantic.Field(default_factory=lambda: effect())\njob = Job()
    class Job(pydantic.BaseModel):\n    def model_post_init(self, _):\n        effect()\nclass Plan(pydantic.BaseModel):\n    job: Job\nplan = Plan(job={})
    class Job(pydantic.BaseModel):\n    @classmethod\n    def __pydantic_init_subclass__(cls):\n        effect()\nclass Nightly(Job):\n    pass
    class Mixin:\n    def build(self):\n        effect()\nclass Job(Mixin, pydantic.BaseModel):\n    pass\nbuilt = Job().build()
    @pydantic.dataclasses.dataclass\nclass Job:\n    def __post_init__(self):\n        effect()\njob = Job()
    @pydantic.validate_call\ndef build():\n    effect()\nbuilt = build()
    @tenacity.retry(stop=tenacity.stop_after_attempt(1))\ndef build():\n    effect()\nbuild()
    @mi.consumer\ndef build():\n    effect()\n    yield\nbuilt = build()
    class Own:\n    @functional.cached_property\n    def built(self):\n        effect()\nbuilt = Own().built
    class Own:\n    def __iter__(self):\n        effect()\n        yield 1\nfirst = mi.first(Own())
    class Own:\n    def __array__(self, dtype=None, copy=None):\n        effect()\n        return np.zeros(1)\ntotal = np.zeros(1) + Own()
    def steps():\n    yield 1\n    effect()\nrest = steps()\nnext(rest)\ncount = mi.ilen(rest)
    class Own(requests.structures.CaseInsensitiveDict):\n    def __setitem__(self, key, value):\n        effect()\nheld = Own(a=1)
    class Own(requests.Session):\n    def close(self):\n        effect()\nwith Own():\n    pass
    signal = dispatch.Signal()\n@dispatch.receiver(signal)\ndef on(**_):\n    effect()\nsent = signal.send(None)
    steps = []\nsignal = dispatch.Signal()\nsignal.connect(lambda **_: steps[0](), weak=False)\nsteps.append(effect)\nsent = signal.send(None)
    tables = sa.MetaData()\n@sa.event.listens_for(tables, "column_reflect")\ndef on(*_):\n    effect()\ntables.dispatch.column_reflect(1, 2, 3)
    class Colour(models.TextChoices):\n    RED = "red"\n    def build(self):\n        effect()\nbuilt = Colour.RED.build()
    lazy = functional.SimpleLazyObject(lambda: [effect()])\nsize = len(lazy)
    pd.Series.build = lambda self: effect()\nbuilt = pd.Series([1]).build()
""")
BUILDS = table(r"""
    EmptyOperator(task_id="late")
    BashOperator(task_id="late", bash_command="true", dag=dag)
    start >> end
    end.set_upstream(start)
    operator.rshift(start, end)
    chain(start, end)
    dag.get_task("start") >> dag.get_task("end")
    getattr(start, "set_" + "downstream")(end)
    start.retries = 4
    end.trigger_rule = "all_done"
    start.as_setup()
    dag.catchup = True
    dag.tags.add("late")
    TaskGroup("late")
    task(lambda: 1, task_id="late")()
    type(start)(task_id="late")
    globals()["second"] = DAG("second")
    with DAG("second"):\n    EmptyOperator(task_id="only")
    from airflow.providers.standard.operators import empty\nempty.EmptyOperator(task_id="late")
    importlib.import_module("airflow.providers.standard.operators.empty").EmptyOperator(task_id="late")
""")
# What comes first, what the called code does, and where that shows.
WRITES = rows(r"""
    seen = [] ::: seen.append("z") ::: seen
    seen = {"n": 0} ::: seen["n"] += 1 ::: seen["n"]
    seen = "before" ::: global seen\nseen = "after" ::: seen
    pass ::: globals()["seen"] = "after" ::: globals().get("seen")
    class Seen:\n    n = 0 ::: Seen.n += 1 ::: Seen.n
    seen = itertools.count() ::: next(seen) ::: next(seen)
    def counter():\n    n = 0\n    def step():\n        nonlocal n\n        n += 1\n        return n\n    return step\nstep = counter() ::: step() ::: step()
    os.environ["SEEN"] = "before" ::: os.environ["SEEN"] = "after" ::: os.environ["SEEN"]
    string.seen = "before" ::: string.seen = "after" ::: string.seen
""")


def _called(rng, effect):
    definition = fill("def effect():\n    $effect", effect=effect)
    if rng.random() < 0.5:
        return f"{definition}\n{rng.choice(HOOKS)}"
    call = fill(rng.choice(CALLS), call=rng.choice(CALLERS))
    return f"{definition}\n{rng.choice(CALLABLES)}\n{call}"


def callback_builds(rng):
    return Piece("callback-builds", _called(rng, rng.choice(BUILDS)), in_dag=True)


def callback_writes(rng):
    first, effect, shown = rng.choice(WRITES)
    return Piece("callback-writes", f"{first}\n{_called(rng, effect)}\nv = slug({shown})")
