"""Nothing of the clock, chance or the host reaches an artifact, and loading a file changes nothing."""

import pytest

IMPORTS = (
    "import email.utils, glob, locale, socket, uuid, jinja2, pendulum, dateutil.parser, dateutil.rrule\n"
)
UNKNOWABLE = [
    *("dt.datetime.now()", "time.clock_gettime(0)", "time.perf_counter_ns()", "email.utils.formatdate()"),
    *("pendulum.parse('now')", "pendulum.parse('12:00')", "pendulum.from_format('12', 'HH')"),
    *("pendulum.datetime(2020, 1, 1).age", "pendulum.datetime(2020, 1, 1).diff_for_humans()"),
    *("pendulum.now()", "pendulum.today().add(days=1)", "pendulum.local(2020, 1, 1)"),
    *("dateutil.parser.parse('10:00')", "dateutil.rrule.rrule(3, count=1)[0]"),
    *("random.random()", "uuid.uuid4()", "hash('a')", "jinja2.Template('{{ [1, 2]|random }}').render()"),
    "jinja2.Template('{{ f.now() }}').render(f={'now': dt.datetime.now})",
    "jinja2.Template('{{ f.env(\"U\") }}').render(f={'env': os.getenv})",
    *("os.getenvb(b'U')", "os.getppid()", "os.getloadavg()", "os.times()", "uuid.getnode()"),
    *("socket.gethostname()", "Path.home()", "Path('~').expanduser()", "locale.getlocale()", "time.tzname"),
    *("sys.hexversion", "os.__file__", "pendulum.__version__", "Path(__file__).stat().st_mtime"),
    *("str(lambda: 1)", "repr(object())", "f'{object()}'", "'%s' % object()", "'{}'.format(object())"),
    *("open('OUTSIDE/kept').read()", "io.FileIO('OUTSIDE/kept').read()", "os.open('OUTSIDE/kept', 0)"),
    *("glob.glob('OUTSIDE/*')", "list(Path('OUTSIDE').glob('*'))", "list(os.walk('OUTSIDE'))"),
    "os.path.exists('/usr/share/zoneinfo')",
    "(c := configparser.ConfigParser(), c.read('OUTSIDE/kept'), c['s']['k'])[2]",
]
KNOWABLE = {
    "pendulum.parse('2020-01-02').day": 2,
    "pendulum.from_format('2020-01-02', 'YYYY-MM-DD').day": 2,
    "pendulum.datetime(2020, 1, 1, tz='Asia/Tokyo').add(days=1).day": 2,
    "dateutil.parser.parse('2020-01-02').day": 2,
    "jinja2.Environment(loader=jinja2.FileSystemLoader('.')).get_template('query.txt').render()": "select $P",
    "[path.name for path in Path(__file__).parent.glob('*.txt')]": ["query.txt"],
    "f'<a at 0x1f> {1}'": "<a at 0x1f> 1",
    "sys.platform": "linux",
}
EFFECTS = [
    "with open('OUTSIDE/a', 'w') as f: json.dump({}, f); print('a', file=f)",
    "open(os.environ['U'], 'w')",
    "Path('OUTSIDE/kept').write_text('a')",
    "(Path(os.environ['U']) / 'a').mkdir()",
    "os.makedirs('OUTSIDE/a', exist_ok=True)",
    "os.makedirs(f'OUTSIDE/{P}')",
    "os.mkfifo('OUTSIDE/a')",
    "os.remove('OUTSIDE/kept')",
    "os.system(f'touch OUTSIDE/{P}')",
    "logging.getLogger().addHandler(logging.FileHandler('OUTSIDE/a'))",
    "import shutil; shutil.copy('query.txt', 'OUTSIDE')",
    "import sqlite3; sqlite3.connect('OUTSIDE/a').execute('create table a (b)')",
    "import subprocess; subprocess.run(['touch', 'OUTSIDE/a'])",
    "import multiprocessing; p = multiprocessing.Process(target=print); p.start(); p.join()",
    "import socket; s = socket.socket(); s.connect(('127.0.0.1', 9)); s.sendall(b'a')",
    "import http.client; c = http.client.HTTPConnection('127.0.0.1', 9); c.request('GET', '/'); c.getresponse()",
    "from urllib.request import Request, urlopen; urlopen(Request('http://127.0.0.1:9'))",
    "import requests; requests.get('http://127.0.0.1:9')",
    "import socket; socket.create_server(('127.0.0.1', 0))",
    "Variable.set('a', 'b')",
]
SNIPPETS = [
    *(f"{IMPORTS}v = {expression}" for expression in [*UNKNOWABLE, *KNOWABLE]),
    *(f"{effect}\nv = 1" for effect in EFFECTS),
]


@pytest.mark.parametrize("expression", UNKNOWABLE)
def test_a_reading_of_the_world_stays_symbolic(outcomes, expression):
    outcome = outcomes[f"{IMPORTS}v = {expression}"]
    assert (list(outcome.value), outcome.rules) == (["$runtime"], [])
    assert "secret" not in outcome.value["$runtime"]
    assert " at 0x" not in outcome.value["$runtime"]


@pytest.mark.parametrize("expression", KNOWABLE)
def test_a_like_call_that_does_not_depend_on_it_is_made(outcomes, expression):
    assert outcomes[f"{IMPORTS}v = {expression}"].value == KNOWABLE[expression]


@pytest.mark.parametrize("effect", EFFECTS)
def test_a_side_effect_is_stopped_and_warned_of(outcomes, effect):
    outcome = outcomes[f"{effect}\nv = 1"]
    assert [(found["rule"], found["line"]) for found in outcome.diagnostics] == [("top-level-side-effect", 2)]
    assert outcome.value == 1
