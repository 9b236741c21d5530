"""Code that the compiler doesn't run, and that raises where the file expects it."""

from generated.piece import Piece, fill, rows, table

# A statement, and what it raises. The last few succeed, so that a guess either way shows.
ATTEMPTS = rows(r"""
    pd.read_csv(HERE / "absent.csv") ::: FileNotFoundError
    frame = pd.DataFrame({"a": [1]})["b"] ::: KeyError
    when = pd.Timestamp("never") ::: ValueError
    pd.no_such_name ::: AttributeError
    found = np.float_ ::: AttributeError
    total = np.zeros(2) + np.zeros(3) ::: ValueError
    np.zeros(1)[4] = 1 ::: IndexError
    np.zeros(1).size = 4 ::: AttributeError
    del requests.structures.CaseInsensitiveDict()["a"] ::: KeyError
    text = f"{np.zeros(2):d}" ::: TypeError
    size = len(np.float64(1)) ::: TypeError
    ratio = 1 / mi.ilen([]) ::: ZeroDivisionError
    one, two = mi.take(3, "abc") ::: ValueError
    mi.one([1, 2]) ::: ValueError
    json.dumps({"k": np.int64(1)}) ::: TypeError
    datetime.timedelta(days=mi.first(["x"])) ::: TypeError
    os.path.join("a", requests.codes.ok) ::: TypeError
    pydantic.TypeAdapter(int).validate_python("x") ::: pydantic.ValidationError
    class Job(pydantic.BaseModel):\n    n: int\nJob(n="x") ::: ValueError
    class Job(pydantic.BaseModel):\n    n = 1 ::: Exception
    @pydantic.field_validator\ndef check(cls):\n    pass ::: Exception
    from pydantic import BaseSettings ::: ImportError
    import pandas.no_such_module ::: ImportError
    importlib.import_module("sqlalchemy.no_such_module") ::: ModuleNotFoundError
    requests.Request("GET", "orders").prepare() ::: requests.exceptions.MissingSchema
    requests.Request("GET", "no scheme").prepare() ::: OSError
    raise requests.ConnectionError() ::: OSError
    raise requests.ConnectionError() ::: requests.RequestException
    class Own(requests.RequestException):\n    pass\nraise Own() ::: OSError
    json.loads("{") ::: (requests.compat.JSONDecodeError, ValueError)
    sa.make_url("no url") ::: sa.exc.ArgumentError
    with sa.create_engine("sqlite://").connect() as link:\n    link.execute(sa.text("select * from absent")) ::: Exception
    with np.float64(1):\n    pass ::: TypeError
    jsonschema.validate(1, {"type": "string"}) ::: jsonschema.ValidationError
    open("/no/such/folder/overrides.json").read() ::: OSError
    os.listdir("/no/such/folder") ::: OSError
    Path("/no/such/file").stat() ::: FileNotFoundError
    Path("/no/such/folder/out.txt").write_text("x") ::: OSError
    os.mkdir("/no/such/folder/below") ::: OSError
    subprocess.run(["false"], check=True) ::: subprocess.CalledProcessError
    importlib.metadata.version("no-such-distribution") ::: ImportError
    sqlite3.connect("/no/such/folder/a.db") ::: sqlite3.Error
    pd.Timestamp("2024-01-01") ::: ValueError
    import pandas.testing ::: ImportError
    import tenacity ::: ImportError
    importlib.metadata.version("pandas") ::: ImportError
""")
HANDLERS = table(r"""
    try:\n    $attempt\n    v = "yes"\nexcept $error:\n    v = "nope"
    v = "yes"\ntry:\n    $attempt\nexcept $error:\n    v = "nope"
    try:\n    $attempt\nexcept Exception:\n    v = "nope"\nelse:\n    v = "yes"
    v = "nope"\ntry:\n    $attempt\n    v = "yes"\nexcept $error:\n    pass
    v = "nope"\ntry:\n    $attempt\n    v = "yes"\nexcept $error as error:\n    logging.warning("%s", error)
    v = "nope"\nwith contextlib.suppress($error):\n    $attempt\n    v = "yes"
    v = "nope"\nwith contextlib.ExitStack() as stack:\n    stack.push(lambda *_: True)\n    $attempt\n    v = "yes"
    def attempt():\n    $attempt\ntry:\n    attempt()\n    v = "yes"\nexcept $error:\n    v = "nope"
    def works():\n    try:\n        $attempt\n    except $error:\n        return False\n    return True\nv = str(works())
    def works():\n    state = "nope"\n    try:\n        $attempt\n        state = "yes"\n    finally:\n        return state\nv = works()
    @contextlib.contextmanager\ndef quiet():\n    try:\n        yield\n    except $error:\n        pass\nv = "nope"\nwith quiet():\n    $attempt\n    v = "yes"
    class Quiet:\n    def __enter__(self):\n        pass\n    def __exit__(self, *_):\n        return True\nv = "nope"\nwith Quiet():\n    $attempt\n    v = "yes"
    good = []\nfor name in "ab":\n    try:\n        $attempt\n    except $error:\n        continue\n    good.append(name)\nv = slug(good)
    v = "yes"\ntry:\n    $attempt\nexcept* $error:\n    v = "nope"
    def steps():\n    $attempt\n    yield "yes"\npending = steps()\ntry:\n    v = next(pending)\nexcept $error:\n    v = "nope"
    try:\n    try:\n        $attempt\n        v = "yes"\n    except $error as error:\n        raise RuntimeError from error\nexcept RuntimeError:\n    v = "nope"
    def attempt():\n    $attempt\nwith futures.ThreadPoolExecutor(1) as pool:\n    v = str(pool.submit(attempt).exception() is None)
""")
# No `try` is in sight.
HIDDEN_HANDLERS = table(r"""
    class Own:\n    @property\n    def n(self):\n        return pd.Series([1]).no_such_name\nv = str(hasattr(Own(), "n"))
    v = str(len(list(map(lambda _: next(mi.flatten([])), "ab"))))
    v = "nope"\nwith np.testing.assert_raises(KeyError):\n    {}["a"]\n    v = "yes"
    v = ""\nfor attempt in tenacity.Retrying(stop=tenacity.stop_after_attempt(3)):\n    with attempt:\n        v += "a"\n        assert len(v) > 1
    v = str(importlib.util.find_spec("pandas") is None)
    import tenacity\nv = str("tenacity.stop" in sys.modules)
""")


def failure(rng):
    if rng.random() < 0.08:
        return Piece("failure", rng.choice(HIDDEN_HANDLERS))
    attempt, error = rng.choice(ATTEMPTS)
    return Piece("failure", fill(rng.choice(HANDLERS), attempt=attempt, error=error))
