"""Objects that a library changes, and tasks and results that pass through one."""

from generated.piece import CALLS, Piece, fill, rows, table

DICT_CHANGES = table(r"""
    botocore.utils.merge_dicts($it, {"a": 5, "b": 2})
    botocore.utils.merge_dicts(dict2={"b": 2}, dict1=$it)
    botocore.utils.merge_dicts(*[$it, {"a": 5, "b": 2}])
    botocore.utils.merge_dicts({"outer": $it}, {"outer": {"a": 5, "b": 2}})
    botocore.utils.set_value_from_jmespath($it, "b", 2)
    functools.partial(botocore.utils.merge_dicts, $it)({"b": 2})
    list(map(botocore.utils.merge_dicts, [$it], [{"b": 2}]))
    functools.reduce(botocore.utils.merge_dicts, [$it, {"b": 2}])
    sa.util.coerce_kw_type($it, "a", str)
    mi.first([$it]).update(b=2)
    mi.first([types.SimpleNamespace(held=$it)]).held.clear()
    mi.first([lambda: $it])().clear()
    mi.consume(mi.side_effect($it.pop, ["a"]))
    pd.Series([$it]).iloc[0].update(b=2)
    operator.setitem(mi.one([$it]), "a", 5)
""")
LIST_CHANGES = table(r"""
    np.random.default_rng(3).shuffle($it)
    mi.consume(map($it.append, "z"))
    mi.consume(mi.side_effect($it.append, "z"))
    pd.Series(["z"]).apply($it.append)
    mi.first([$it]).reverse()
    mi.last({"k": $it}.values()).pop()
    operator.iadd(mi.one(($it,)), ["z"])
    list(mi.repeatfunc($it.pop, 1))
""")
ITERATOR_CHANGES = table(r"""
    mi.take(2, $it)
    mi.consume($it, 1)
    mi.first($it)
    mi.ilen(enumerate($it))
    pd.Series($it)
    mi.peekable($it).peek()
    mi.nth((one for one in $it), 1)
""")
BUFFER_CHANGES = table(r"""
    pd.DataFrame({"a": [1]}).to_csv($it, index=False)
    pd.Series([1]).to_json(path_or_buf=$it)
    np.savetxt($it, [1], fmt="%d")
    mi.consume(map(csv.writer($it).writerow, ["ab"]))
""")
OBJECT_CHANGES = table(r"""
    setattr(mi.first([$it]), "a", 5)
    botocore.utils.merge_dicts(vars($it), {"a": 5})
    mi.consume(map(functools.partial(setattr, $it, "a"), [5]))
""")
READS = ["pd.read_csv($it)", "dotenv.dotenv_values(stream=$it)", "mi.first($it)"]
BYTE_CHANGES = ['np.frombuffer($it, dtype="u1").fill(122)', "np.random.default_rng(3).shuffle($it)"]
DICT_VIEWS = ["x", "list(x.items())", "json.dumps(x)", "{**x}", "(len(x), x.get('a'))", "dict(x)", "x.copy()"]
LIST_VIEWS = ["x", "x[:]", "'_'.join(x)", "[*x]", "(len(x), x[0])", "list(reversed(x))", "x + []"]

# How the object is made, what changes it, and how it is looked at.
OBJECTS = [
    ('x = {"a": 1}', DICT_CHANGES, DICT_VIEWS),
    ("x = collections.defaultdict(int, a=1)", DICT_CHANGES, DICT_VIEWS),
    ("x = collections.OrderedDict(a=1)", DICT_CHANGES, DICT_VIEWS),
    ('x = {"a": 1}\nview = x.items()', DICT_CHANGES, ["list(view)"]),
    ('x = {"a": 1}\nview = collections.ChainMap(x)', DICT_CHANGES, ["sorted(view.items())"]),
    ('x = {"a": 1}\nview = types.MappingProxyType(x)', DICT_CHANGES, ["dict(view)"]),
    ('outer = ({"inner": {"a": 1}},)\nx = outer[0]["inner"]', DICT_CHANGES, ["outer", "json.dumps(outer)"]),
    ('x = {"a": 1}\ndef look(held=x):\n    return held', DICT_CHANGES, ["look()"]),
    ('x = {"a": 1}\nlook = x.get', DICT_CHANGES, ["(look('a'), look('b'))"]),
    ('@functools.cache\ndef once():\n    return {"a": 1}\nx = once()', DICT_CHANGES, ["once()"]),
    ('x = list("abcde")', LIST_CHANGES, LIST_VIEWS),
    ('x = collections.deque("abcde")', LIST_CHANGES, ["list(x)", "(len(x), x[0])"]),
    ('x = list("abcde")\nview = iter(x)', LIST_CHANGES, ["list(view)"]),
    ('class Own:\n    names = list("abcde")\nx = Own.names', LIST_CHANGES, ["Own().names"]),
    ('x = iter("abcde")', ITERATOR_CHANGES, ["list(x)", "next(x, 'none')"]),
    ('x = (one for one in "abcde")', ITERATOR_CHANGES, ["list(x)", "[*x]"]),
    ('base = iter("abcde")\nx = map(str.upper, base)', ITERATOR_CHANGES, ["list(base)"]),
    ("x = itertools.islice(itertools.count(), 5)", ITERATOR_CHANGES, ["sum(x)", "next(x, 9)"]),
    ("x = io.StringIO()", BUFFER_CHANGES, ["x.getvalue()", "x.tell()"]),
    ('x = io.StringIO("a=1\\nb=2\\n")', READS, ["x.read()", "x.tell()"]),
    ('x = open(HERE / "stage.txt")', READS, ["x.read()", "list(x)"]),
    ('x = bytearray(b"abcde")', BYTE_CHANGES, ["x.decode()", "bytes(x)"]),
    ("x = types.SimpleNamespace(a=1)", OBJECT_CHANGES, ["x.a", "vars(x)"]),
    (
        "@dataclasses.dataclass\nclass Own:\n    a: int = 1\nx = Own()",
        OBJECT_CHANGES,
        ["x.a", "dataclasses.astuple(x)"],
    ),
    ("def x():\n    pass\nx.a = 1", OBJECT_CHANGES, ["x.a"]),
    ("class x:\n    a = 1", OBJECT_CHANGES[::2], ["x.a", "x().a"]),
    ("x = random.Random(1)", ["mi.take(2, iter($it.random, 2))"], ["x.randrange(1000)"]),
]
# The library keeps the object, or gets it without a call, and the change comes later.
LATER_CHANGES = table(r"""
    x = []\nheld = mi.first([x])\nx.clear()\nheld.append("z")
    x = []\nheld = mi.first([x])\nheld += ["z"]
    x = {}\nheld = mi.first([x])\nheld["k"] = "z"
    x = {"k": 1}\ndel mi.first([x])["k"]
    x = []\nheld = sa.util.OrderedDict()\nheld["k"] = x\nheld["k"].append("z")
    x = []\nheld = requests.Session()\nheld.extra = x\nheld.extra.append("z")
    x = []\nouter = {}\nheld = mi.first([outer])\nouter["k"] = x\nheld["k"].append("z")
    x = []\nfor held in mi.always_iterable([{"k": x}]):\n    held["k"].append("z")
    x = ["a"]\n(mi.take(0, "") + [x])[0].append("z")
    x = io.StringIO()\nwith contextlib.redirect_stdout(x):\n    pd.DataFrame({"a": [1]}).info()\nx = bool(x.getvalue())
    with warnings.catch_warnings(record=True) as x:\n    warnings.simplefilter("always")\n    np.log(0)\nx = len(x)
    random.seed(1)\nmi.random_permutation("abcde")\nx = random.randrange(1000)
    x = {}\nx.update(requests.structures.CaseInsensitiveDict(a=1))
    x = []\nx += mi.take(2, "abc")\nx = len(x)
    x = io.StringIO()\nprint(requests.codes.ok, file=x)\nx = x.getvalue()
    class Own(pydantic.BaseModel):\n    names: list = []\nOwn().names.append("z")\nx = Own().names
    class Own(requests.Session):\n    verify = "own"\nx = Own().verify
    class Own(requests.Session):\n    def __init__(self):\n        self.verify = "own"\n        super().__init__()\nx = Own().verify
    class Own(requests.structures.CaseInsensitiveDict):\n    pass\nheld = Own(a=1)\nx = len(vars(held))
    names = {"a": 1}\nfrom requests.status_codes import *\nx = "codes" in globals()
    pi = 3\nfrom numpy import *\nfrom builtins import *\nx = pi
""")
# Ways through a library that give back what went in.
PASSAGES = table(r"""
    mi.first([$it])
    mi.one({"k": $it}.values())
    mi.first([], default=$it)
    next(mi.flatten([[$it]]))
    sa.util.OrderedDict(k=$it)["k"]
    requests.structures.CaseInsensitiveDict({"K": $it}).get("k")
    mi.first([types.SimpleNamespace(held=$it)]).held
    mi.first([lambda: $it])()
    pydantic.TypeAdapter(typing.Any).validate_python($it)
""")
PRODUCE = "@task\ndef make():\n    return 1\n@task\ndef use(x):\n    return x\nmade = make()\n"
# What goes through, and what is then done with it.
USES = rows(r"""
    made ::: use($out)
    made ::: use({"k": [$out]})
    made ::: use(x=$out["key"])
    made ::: $out >> end
    made ::: BashOperator(task_id="b", bash_command="true", env={"K": $out})
    start.output ::: BashOperator(task_id="b", bash_command=$out)
    start.output ::: PythonOperator(task_id="p", python_callable=print, op_args=[$out])
    start ::: $out >> end
    start ::: end << $out
    start ::: $out.set_downstream(end)
    start ::: end.set_upstream([$out])
    start ::: chain($out, end)
    start ::: $out.retries = 4
    start ::: setattr($out, "pool", "other")
    start ::: use($out.output)
    start ::: $out.as_setup()
    start.set_downstream ::: $out(end)
    dag ::: $out.catchup = True
    dag ::: $out.tags.add("late")
    dag.default_args ::: $out.update(retries=4)\nEmptyOperator(task_id="late")
    dag.params ::: $out.update(late=1)
    use ::: $out(made)
    EmptyOperator ::: $out(task_id="late")
    TaskGroup ::: with $out("g"):\n    EmptyOperator(task_id="late")
""")
# An operator or a DAG holds the object when it changes.
HOLDERS = table(r"""
    BashOperator(task_id="b", bash_command="true", env=x)
    PythonOperator(task_id="p", python_callable=print, op_kwargs=x)
    PythonOperator(task_id="p", python_callable=print, op_args=[x])
    EmptyOperator(task_id="e", executor_config=x)
    EmptyOperator(task_id="e", params=x)
    task(lambda options: 1, task_id="f")(x)
    second = DAG("second", user_defined_macros=x)
""")


def change(rng):
    made, changes, views = rng.choice(OBJECTS)
    call = fill(rng.choice(CALLS), call=fill(rng.choice(changes), it="x"))
    return Piece("change", f"{made}\n{call}\nv = slug({rng.choice(views)})")


def later_change(rng):
    return Piece("later-change", f"{rng.choice(LATER_CHANGES)}\nv = slug(x)")


def held_change(rng):
    call = fill(rng.choice(CALLS), call=fill(rng.choice(DICT_CHANGES), it="x"))
    return Piece("held-change", f'x = {{"a": 1}}\n{rng.choice(HOLDERS)}\n{call}', in_dag=True)


def passage(rng):
    given, use = rng.choice(USES)
    return Piece("passage", PRODUCE + fill(use, out=fill(rng.choice(PASSAGES), it=given)), in_dag=True)
