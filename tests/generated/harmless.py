"""Code that stands close to the doubtful kinds, and whose DAG is certain. It must compile."""

from generated.host import LISTINGS, SETS
from generated.piece import Piece, table

# Libraries are used, but nothing of the DAG's shape depends on them.
ASIDES = table(r"""
    frame = pd.DataFrame({"a": [1]})
    doubled = pd.Series([1]).apply(lambda n: n * 2)
    def clean(text):\n    return text.strip().lower()\ncleaned = pd.Series(["A "]).map(clean)
    session = requests.Session()\nsession.headers.update({"Accept": "text/csv"})
    class Settings(pydantic.BaseModel):\n    n: int = 1\n    def doubled(self):\n        return self.n * 2\nsettings = Settings()
    class Checked(pydantic.BaseModel):\n    n: int\n    @pydantic.field_validator("n")\n    @classmethod\n    def positive(cls, n):\n        return abs(n)\nchecked = Checked(n=1)
    tables = sa.MetaData()\norders = sa.Table("orders", tables, sa.Column("id", sa.Integer))
    class Model(orm.DeclarativeBase):\n    pass\nclass Order(Model):\n    __tablename__ = "o"\n    id = sa.Column(sa.Integer, primary_key=True)
    class Shade(models.TextChoices):\n    RED = "red", "Bright"
    @tenacity.retry\ndef fetch():\n    return 1
    def summarize(frame: pd.DataFrame | None = None) -> np.ndarray:\n    return frame.to_numpy()
    try:\n    table = pd.Series([1])\nexcept ValueError:\n    raise
    try:\n    stamp = pd.Timestamp("never")\nexcept ValueError:\n    stamp = None
    logging.getLogger("dags").info("numpy %s", np.__version__)
""")
VALUES = table(r"""
    x = "plain"
    dotenv.load_dotenv(HERE / "stage.txt")\nx = "plain"
    x = json.loads('{"a": [1, 2]}')["a"]
    x = yaml.safe_load((HERE / "tables.yaml").read_text())
    with open(os.path.join(os.path.dirname(__file__), "tables.yaml")) as stream:\n    x = stream.readline()
    names = ["a", "b"]\nseries = pd.Series(list(names))\nx = names
    names = ("a", "b")\nseries = pd.Series(names)\nx = names
    name = "orders"\nquery = sa.text(f"select * from {name}")\nx = name
    options = {"a": 1, "b": "eu"}\nheaders = requests.structures.CaseInsensitiveDict(**options)\nx = options
    options = {"name": "eu", "kind": sa.Integer}\nx = options["name"]
    x = len([np.nan, pd.NaT])
    names = ["a", "b"]\nx = "_".join(names)\nseries = pd.Series(names)
    try:\n    x = int("x")\nexcept ValueError:\n    x = 0
    with contextlib.suppress(KeyError):\n    x = 1\n    x = {}["a"]
    class Colour(enum.StrEnum):\n    RED = "red"\nx = Colour.RED
    x = list(map(lambda n: n * 2, [1, 2]))
    out = io.StringIO()\njson.dump([1], out)\nx = out.getvalue()
    x = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC).timestamp()
    x = hashlib.sha256(b"orders").hexdigest()
    x = jinja2.Template("{{ n + 1 }}").render(n=1)
    x = eval("1 + 2")
""")
# These don't depend on the order of `names`.
UNORDERED = ["sorted(names)", "len(list(names))", "min(names)", "'aa' in names", "sum(map(len, names))"]
# Unknown values are welcome in an argument.
ARGUMENTS = table(r"""
    str(requests.codes.ok)
    f"echo {np.float64(1)}"
    pd.DataFrame({"a": [1]}).to_json()
    "echo " + os.environ.get("DEPLOYMENT", "dev")
    f"echo {datetime.datetime.now()}"
    str(sa.select(sa.literal_column("1")))
    pd.Series(["a"]).apply(lambda text: text.upper()).iloc[0]
""")


def known_value(rng):
    code = rng.choice(VALUES)
    if rng.random() < 0.25:
        code = f"names = {rng.choice(SETS + LISTINGS)}\nx = {rng.choice(UNORDERED)}"
    return Piece("harmless", f"{rng.choice(ASIDES)}\n{code}\nv = slug(x)")


def unknown_argument(rng):
    operator = f'start >> BashOperator(task_id="b", bash_command={rng.choice(ARGUMENTS)})'
    return Piece("harmless", f"{rng.choice(ASIDES)}\n{operator}", in_dag=True)
