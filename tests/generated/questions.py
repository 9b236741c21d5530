"""Questions that Python asks of a value from a library that the compiler doesn't import."""

from generated.piece import Piece, fill, rows, table

# What must come first, the value, a value that equals it, and a class that it belongs to.
VALUES = rows(r"""
    pass ::: requests.codes.ok ::: 200 ::: int
    pass ::: requests.codes["not_found"] ::: 404 ::: int
    pass ::: requests.adapters.DEFAULT_RETRIES ::: 0 ::: int
    pass ::: requests.adapters.DEFAULT_POOL_TIMEOUT ::: None ::: type(None)
    pass ::: requests.adapters.DEFAULT_POOLBLOCK ::: False ::: bool
    pass ::: requests.structures.CaseInsensitiveDict({"a": 1}) ::: {"a": 1} ::: abc.Mapping
    pass ::: requests.structures.CaseInsensitiveDict() ::: {} ::: abc.Sized
    pass ::: requests.ConnectionError("x") ::: 0 ::: OSError
    pass ::: requests.Session ::: requests.sessions.Session ::: type
    pass ::: np.False_ ::: False ::: np.generic
    from numpy import False_, True_ ::: False_ ::: False ::: abc.Hashable
    from numpy import newaxis ::: newaxis ::: None ::: type(None)
    pass ::: np.float64(0) ::: 0.0 ::: float
    pass ::: np.nan ::: np.nan ::: float
    pass ::: np.str_("eu") ::: "eu" ::: str
    pass ::: pd.NaT ::: pd.NaT ::: datetime.datetime
    pass ::: pd.Timedelta(0) ::: datetime.timedelta(0) ::: datetime.timedelta
    pass ::: pd.Series([0]).sum() ::: 0 ::: numbers.Number
    pass ::: sa.Integer ::: sa.types.Integer ::: type
    from sqlalchemy import String\nfrom sqlalchemy.types import String as Text ::: String ::: Text ::: type
    pass ::: sa.util.OrderedDict() ::: {} ::: dict
    pass ::: mi.first([], None) ::: None ::: type(None)
    known = ("a",) ::: mi.first([known]) ::: known ::: tuple
    pass ::: mi.take(0, "ab") ::: [] ::: list
    pass ::: pydantic.TypeAdapter(bool).validate_python("no") ::: False ::: bool
    class Job(pydantic.BaseModel):\n    n: int = 0 ::: Job(n="3").n ::: 3 ::: int
    class Job(pydantic.BaseModel):\n    n: int = 0 ::: Job() ::: Job() ::: abc.Iterable
    class Job(pydantic.BaseModel):\n    n: int = 1 ::: getattr(Job, "n", None) ::: None ::: type(None)
    @pydantic.dataclasses.dataclass\nclass Job:\n    n: int ::: Job("0").n ::: 0 ::: int
    class Colour(models.TextChoices):\n    RED = "red", "Bright" ::: Colour.RED ::: "red" ::: str
    class Level(models.IntegerChoices):\n    OFF = 0, "Off" ::: Level.OFF ::: 0 ::: int
    class Level(models.IntegerChoices):\n    OFF = 0, "Off"\nclass Own:\n    level = Level.OFF ::: Own().level ::: 0 ::: enum.Enum
    class Base(orm.DeclarativeBase):\n    pass\nclass Row(Base):\n    __tablename__ = "r"\n    id = sa.Column(sa.Integer, primary_key=True) ::: Row().id ::: None ::: type(None)
    class Headers(requests.structures.CaseInsensitiveDict):\n    pass ::: Headers() ::: {} ::: abc.Mapping
    class Own:\n    @functional.cached_property\n    def n(self):\n        return 0 ::: Own().n ::: 0 ::: int
    class Own:\n    @functional.classproperty\n    def n(cls):\n        return 0 ::: Own.n ::: 0 ::: int
    @functional.SimpleLazyObject\ndef lazy():\n    return "" ::: lazy ::: "" ::: str
    @mi.consumer\ndef numbers_in():\n    yield 1 ::: list(numbers_in()) ::: [] ::: list
    @pydantic.validate_call\ndef same(n: int):\n    return n ::: same("0") ::: 0 ::: int
""")
QUESTIONS = table(r"""
    x
    not x
    bool(x)
    x == $equal
    $equal == x
    x != $equal
    x is $equal
    x is None
    x is not False
    [x] == [$equal]
    (x, 1) != ($equal, 1)
    {"k": x} == {"k": $equal}
    x in [$equal]
    $equal in (x,)
    x in collections.deque([$equal])
    [$equal].count(x)
    operator.eq(x, $equal)
    operator.is_(x, $equal)
    operator.truth(x)
    any([x])
    all(one for one in [x])
    list(filter(None, [x]))
    list(itertools.compress("a", [x]))
    len(list(itertools.groupby([x, $equal]))) == 1
    types.SimpleNamespace(a=x) == types.SimpleNamespace(a=$equal)
    isinstance(x, $kind)
    issubclass(type(x), $kind)
    issubclass(x.__class__, $kind)
    type(x) is type($equal)
    type(x).__name__ == type($equal).__name__
    type(x) in (int, bool, str, dict, list, tuple, type(None))
    type(x).__module__ == "builtins"
    id(x) == id($equal)
    callable(x)
    inspect.isclass(x)
    hasattr(x, "keys")
    hasattr(x, "no_such_name")
    getattr(x, "no_such_name", None) is None
    "real" in dir(x)
    isinstance(x, abc.Iterable)
    isinstance(x, abc.Hashable)
    str(x) == str($equal)
    len(repr(x)) < 6
    f"{x}".isalnum()
    ("%s" % (x,)).isalnum()
    "{}".format(x)[:1] in "0123456789NF"
    pprint.pformat([x]) == pprint.pformat([$equal])
    json.dumps(x, default=lambda _: "?") == '"?"'
    jinja2.Template("{% if x %}y{% endif %}").render(x=x)
    jinja2.Template("{{ x is none or x is number }}").render(x=x) == "True"
""")
HASHED_QUESTIONS = table(r"""
    x in {$equal}
    {$equal: True}.get(x)
    len({x, $equal}) == 1
    len(dict.fromkeys([x, $equal])) == 1
    collections.Counter([$equal])[x]
    hash(x) == hash($equal)
""")
UNHASHABLE = ("{", "[", "Job(")
ANSWERS = table(r"""
    v = "yes" if $question else "nope"
    v = "nope"\nif $question:\n    v = "yes"
    v = ($question) and "yes" or "nope"
    v = ["yes", "nope"][not ($question)]
    v = str(bool($question))
    v = "nope"\nwhile $question:\n    v = "yes"\n    break
    v = "".join("y" for _ in "a" if ($question)) + "n"
    try:\n    assert $question\n    v = "yes"\nexcept AssertionError:\n    v = "nope"
""")
DISPATCHES = table(r"""
    match x:\n    case None | False:\n        v = "nope"\n    case _:\n        v = "yes"
    match x:\n    case int() | str():\n        v = "nope"\n    case {} | [*_]:\n        v = "many"\n    case _:\n        v = "yes"
    @functools.singledispatch\ndef name(_):\n    return "yes"\nname.register(int, lambda _: "nope")\nv = name(x)
    missing = x is None\nv = "yes" if missing else "nope"
    v = slug(type(x).__name__)
    v = slug(isinstance(x, (int, str)))
""")


def question(rng):
    first, value, equal, kind = rng.choice(VALUES)
    questions = QUESTIONS if equal.startswith(UNHASHABLE) else QUESTIONS + HASHED_QUESTIONS
    asked = fill(rng.choice(questions), equal=f"({equal})", kind=kind)
    answer = fill(rng.choice(ANSWERS), question=asked)
    if rng.random() < 0.15:
        answer = rng.choice(DISPATCHES)
    return Piece("question", f"{first}\nx = {value}\n{answer}")
