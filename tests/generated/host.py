"""Orders and facts that differ between hosts, and ways to load the code that reads them."""

from generated.piece import Piece, rows, table

SETS = table(r"""
    {"aa", "bb", "cc", "dd", "ee", "ff"}
    set("abcdefg")
    frozenset("abcdefg")
    {one * 2 for one in "abcdefg"}
    dict.fromkeys("abcdefg").keys() - {"a"}
    dict.fromkeys("abcdefg").keys() & dict.fromkeys("bcdefgh").keys()
    set("abcd").union("efg")
    type("Names", (set,), {})("abcdefg")
    yaml.safe_load("!!set {aa, bb, cc, dd, ee, ff}")
    ast.literal_eval("{'aa', 'bb', 'cc', 'dd', 'ee', 'ff'}")
    copy.deepcopy(set("abcdefg"))
""")
LISTINGS = table(r"""
    os.listdir(HERE / "sql")
    [entry.name for entry in os.scandir(HERE / "sql")]
    [path.name for path in (HERE / "sql").iterdir()]
    [path.stem for path in (HERE / "sql").glob("*.sql")]
    (path.stem for path in (HERE / "sql").rglob("*"))
    glob.glob("*.sql", root_dir=HERE / "sql")
    map(os.path.basename, glob.iglob(f"{HERE}/sql/*"))
    next(os.walk(HERE / "sql"))[2]
    fnmatch.filter(os.listdir(HERE / "sql"), "*.sql")
""")
ORDERINGS = table(r"""
    x = list(names)
    x = [*names]
    x = "_".join(names)
    x = next(iter(names))
    x, *_ = names
    x = []\nx += names
    x = []\nx.extend(names)
    x = []\nx[:] = names
    x = list(dict.fromkeys(names))
    x = dict(zip(names, range(9)))
    x = dict(enumerate(names))[0]
    x = (lambda *given: given)(*names)
    x = "{}{}".format(*names)
    x = sorted(names, key=len)
    x = sorted(names, key=lambda name: name > "c")
    x = max(names, key=len)
    x = heapq.nsmallest(2, names, key=len)
    x = collections.Counter(names).most_common(2)
    x = list(collections.deque(names, maxlen=2))
    x = list(itertools.chain(names))
    x = list(itertools.islice(names, 2))
    x = sorted(itertools.combinations(names, 2))[:4]
    x = functools.reduce(operator.add, names)
    x = sorted(list(names)[:3])
    x = json.dumps(names, default=list)
    x = jinja2.Template("{{ names | join }}").render(names=names)
    x = jinja2.Template("{% for name in names %}{{ name }}{% endfor %}").render(names=names)
    x = list(graphlib.TopologicalSorter({"z": names}).static_order())
    def each():\n    yield from names\nx = list(each())
    for x in names:\n    pass
    for x in names:\n    break
    x = ""\nfor name in names:\n    x += name
    x = {len(name): name for name in names}
    x = list(names).index(min(list(names) or "a")) if hasattr(names, "__len__") else 0
    out = io.StringIO()\ncsv.writer(out).writerow(names)\nx = out.getvalue()
""")
SET_ORDERINGS = table(r"""
    x = f"{names}"
    x = "%s" % (names,)
    x = repr([names])
    x = set(names).pop()
    x = set.pop(set(names))
    x = next(names.__iter__())
    x = str(ValueError(names))
    x = string.Template("$n").substitute(n=names)
""")
# What must come first, and the fact.
FACTS = rows(r"""
    pass ::: os.environ.get("DEPLOYMENT", "dev")
    pass ::: "DEPLOYMENT" in os.environ
    pass ::: dict(os.environ).get("DEPLOYMENT")
    pass ::: os.environb.get(b"DEPLOYMENT")
    pass ::: os.path.expandvars("$DEPLOYMENT")
    pass ::: [name for name in os.environ if name.startswith("DEPLOY")]
    import posix ::: posix.environ.get(b"DEPLOYMENT")
    pass ::: os.path.expanduser("~")
    pass ::: getpass.getuser()
    pass ::: tempfile.gettempdir()
    pass ::: shutil.get_terminal_size().columns
    pass ::: os.getpid()
    pass ::: sys.prefix
    pass ::: sys.executable
    pass ::: len(sys.argv)
    pass ::: sys.flags.hash_randomization
    pass ::: "pandas" in sys.modules
    pass ::: sysconfig.get_path("purelib")
    pass ::: hash("orders") % 1000
    pass ::: hash(("a", 1)) % 1000
    pass ::: "orders".__hash__() % 1000
    pass ::: id(object())
    pass ::: repr(object())
    pass ::: datetime.datetime.now()
    pass ::: time.time_ns()
    pass ::: uuid.uuid4()
    pass ::: random.Random().random()
    pass ::: os.urandom(4).hex()
    pass ::: logging.makeLogRecord({}).created
    pass ::: email.utils.make_msgid(domain="example")
    pass ::: os.path.basename(os.getcwd())
    pass ::: Path.cwd().name
    pass ::: Path(".").resolve().name
    pass ::: os.path.basename(os.path.abspath(""))
    pass ::: os.path.relpath(HERE)
    pass ::: os.path.exists("stage.txt")
    pass ::: Path("sql").is_dir()
    pass ::: sorted(glob.glob("sql/*"))
    pass ::: configparser.ConfigParser().read("stage.ini")
    pass ::: linecache.getline("stage.txt", 1)
    try:\n    text = open("stage.txt").read()\nexcept OSError:\n    text = "none" ::: text
    os.environ["TZ"] = "Asia/Tokyo"\ntime.tzset() ::: datetime.datetime.fromtimestamp(0)
    os.environ["TZ"] = "Asia/Tokyo"\ntime.tzset() ::: time.localtime(0).tm_hour
    os.environ.update(TZ="Asia/Tokyo")\ntime.tzset() ::: datetime.datetime(2024, 1, 1).timestamp()
    os.putenv("TZ", "Asia/Tokyo")\ntime.tzset() ::: time.ctime(0)
    os.environ["TZ"] = "Asia/Tokyo"\ntime.tzset() ::: time.timezone
    os.environ["TZ"] = "Asia/Tokyo" ::: time.mktime((2024, 1, 1, 0, 0, 0, 0, 1, 0))
    dotenv.load_dotenv(HERE / "stage.txt") ::: os.getenv("STAGE", "dev")
    os.environ["STAGE"] = "dev"\ndotenv.load_dotenv(HERE / "stage.txt", override=True) ::: os.environ["STAGE"]
    loaded = dotenv.load_dotenv(HERE / "stage.txt")\nos.environ.setdefault("STAGE", "dev") ::: os.environ["STAGE"]
    os.environ["STAGE"] = "dev"\nos.environ.update(dotenv.dotenv_values(HERE / "stage.txt")) ::: os.getenv("STAGE")
    os.environ["STAGE"] = "dev"\nbotocore.utils.merge_dicts(os.environ, {"STAGE": "prod"}) ::: os.getenv("STAGE")
    os.environ.setdefault("DEPLOYMENT", "dev") ::: os.environ["DEPLOYMENT"]
    pass ::: os.environ.pop("DEPLOYMENT", "dev")
    pass ::: logging.getLogger().getEffectiveLevel()
""")
# Each runs the file `$loaded`.py, and takes `x` from it.
LOADERS = table(r"""
    from $loaded import x
    x = importlib.import_module("$loaded").x
    x = __import__("$loaded").x
    x = importlib.reload(__import__("$loaded")).x
    x = pkgutil.resolve_name("$loaded:x")
    x = runpy.run_module("$loaded")["x"]
    x = runpy.run_path(str(HERE / "$loaded.py"))["x"]
    scope = {"__file__": __file__}\nexec((HERE / "$loaded.py").read_text(), scope)\nx = scope["x"]
    scope = {"__file__": __file__}\nexec(compile((HERE / "$loaded.py").read_bytes(), "<settings>", "exec"), scope)\nx = scope["x"]
    scope = {"__file__": __file__}\nexec(compile(ast.parse((HERE / "$loaded.py").read_text()), __file__, "exec"), scope)\nx = scope["x"]
    spec = importlib.util.spec_from_file_location("own", HERE / "$loaded.py")\nown = importlib.util.module_from_spec(spec)\nspec.loader.exec_module(own)\nx = own.x
    x = importlib.machinery.SourceFileLoader("own", str(HERE / "$loaded.py")).load_module().x
""")


def order(rng):
    if rng.random() < 0.6:
        names, ordering = rng.choice(SETS), rng.choice(ORDERINGS + SET_ORDERINGS)
    else:
        names, ordering = rng.choice(LISTINGS), rng.choice(ORDERINGS)
    return Piece("order", f"names = {names}\n{ordering}\nv = slug(x)")


def fact(rng):
    first, value = rng.choice(FACTS)
    return Piece("fact", f"{first}\nv = slug({value})")


def loaded_elsewhere(rng, piece):
    """Moves a piece that gives a value into a file of its own."""
    return Piece(f"{piece.kind}, loaded", f"{rng.choice(LOADERS)}\nv = x", loaded=f"{piece.code}\nx = v")
