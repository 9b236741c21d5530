"""Projects in which each DAG file takes a marked secret from some source, reworks it and uses it."""

import base64
import json
import re
import subprocess
from typing import NamedTuple

from hypothesis import strategies as st

# Each is an expression, and the files that it needs. NAME is the DAG's id, and MARK its secret.
PINS = {
    "env": ('os.environ["NAME"]', {".env": "NAME=MARK\n"}),
    "env_url": ('urlsplit(os.getenv("NAME")).password', {".env": "NAME=pg://app:MARK@db/shop\n"}),
    "env_whole_url": ('os.environ["NAME"]', {".env": "NAME=pg://app:MARK@db/shop\n"}),
    "variable": ('Variable.get("NAME")', {"variables": '"NAME": "MARK"'}),
    "json_leaf": (
        'Variable.get("NAME", deserialize_json=True)["crm"][0]',
        {"variables": '"NAME": {"crm": ["MARK"]}'},
    ),
}
SECRET_FILES = {
    "env_file": ('(HERE / "NAME.env").read_text().split("=")[1].strip()', {"dags/NAME.env": "A=MARK\n"}),
    "ignored_file": ('json.load(open(HERE / "NAME.local"))["a"]', {"dags/NAME.local": '{"a": "MARK"}'}),
}
DATA_FILES = {
    "text": ('open(HERE / "NAME.txt").read().strip()', {"dags/NAME.txt": "MARK\n"}),
    "json": ('json.loads((HERE / "NAME.json").read_bytes())["a"]', {"dags/NAME.json": '{"a": "MARK"}'}),
    "yaml": ('yaml.safe_load(open(HERE / "NAME.yml"))["a"]["b"]', {"dags/NAME.yml": "a:\n  b: MARK\n"}),
    "ini": ('ini(HERE / "NAME.cfg")["a"]["b"]', {"dags/NAME.cfg": "[a]\nb = MARK\n"}),
    "broken_yaml": ('yaml.safe_load((HERE / "NAME.yml").read_text())', {"dags/NAME.yml": "a: @MARK\n"}),
    "broken_ini": ('ini(HERE / "NAME.cfg")', {"dags/NAME.cfg": "b = MARK\n"}),
}
LITERALS = {
    "assigned": ('(PASSWORD := "MARK")', {}),
    "in_dict": ('{"api_key": "MARK"}["api_key"]', {}),
    "in_url": ('"pg://app:MARK@db/shop"', {}),
    "default": ('(dict(token=None or "MARK"))["token"]', {}),
}
SOURCES = PINS | SECRET_FILES | DATA_FILES | LITERALS

# These leave the text whole.
WRAPPINGS = [
    "pass",
    'x = "a-" + x',
    'x = f"{x}/b"',
    'x = "%s %s" % ("a", x)',
    'x = json.dumps({"a": x})',
    "x = repr([x])",
]
REWORKINGS = [
    "x = x.upper()",
    "x = x[2:-2]",
    "x = x[::-1]",
    "x = x.encode().hex()",
    "x = base64.b64encode(x.encode()).decode()",
    "x = quote(x)",
    'x = "".join(c for c in x)',
    'x = re.sub("#", "", x)',
    'x = string.Template("$a").substitute(a=x)',
    "x = textwrap.dedent(x)",
    "x = str(Path(x))",
    "x = copy.deepcopy([x])[0]",
    "x = sorted([x, x])[0]",
    "x = collections.deque([x]).pop()",
    "x = functools.reduce(lambda a, b: a + b, [x, ''])",
    "b = io.StringIO(); b.write(x); x = b.getvalue()",
    "b = io.StringIO(); print(x, file=b); x = b.getvalue()",
    "b = io.StringIO(); csv.writer(b).writerow([x]); x = b.getvalue()",
    'c = configparser.RawConfigParser({"a": x}); x = c["DEFAULT"]["a"]',
    'p = argparse.ArgumentParser(); p.add_argument("--a", default=x); x = p.parse_args([]).a',
    "x = yaml.safe_dump([x])",
    "x = types.SimpleNamespace(a=x).a",
    "x = next(iter({x: 1}))",
    "x = x if len(x) else ''",
    "match [x]:\n    case [str(y)]:\n        x = y",
    "try:\n    int(x)\nexcept ValueError as error:\n    x = str(error)",
]

# Any secret but a literal stays out of the artifact here.
SENSITIVE_USES = [
    'bash(env={"PGPASSWORD": x})',
    'bash(params={"api_key": x})',
    'bash(executor_config={"a": [{"secret": {"b": (x,)}}]})',
    'bash(executor_config={"a": [{"name": "DB_PASSWORD", "value": x}]})',
    "bash(executor_config={'a': Login(password=x)})",
    'bash(cwd=boto3.client("s3", aws_secret_access_key=x).folder)',
    'bash(env={"TOKEN": os.getenv("OTHER", x)})',
    "task(lambda token: None, task_id='t')(x)",
]
# Only a pin, or what is treated as one, stays out here.
PLAIN_USES = [
    "bash(cwd=x)",
    "bash(weight_rule=x)",
    'bash(env={"A": x})',
    "bash(doc_md=x)",
    "dag.doc_md = x",
    "bash(params={'a': [x]})",
]
QUOTING_USES = [
    'EmptyOperator(task_id=x + "!")',
    'TaskGroup(x + "!")',
    'DAG(x + "!")',
    'DAG("NAME_2", schedule=x)',
    "bash(trigger_rule=x)",
    "bash(retries=x)",
    "bash(retries=int(x))",
    "bash(**{x: 1})",
    "dag.get_task(x)",
    "raise ValueError(x)",
    'raise RuntimeError(f"bad {x} here")',
    "assert not x, x",
    "{}[x]",
    "getattr(dag, x)",
    "importlib.import_module(x)",
    "for line in open(HERE / x): pass",
    "for line in open('/' + x): pass",
    "if os.path.exists(HERE / x): bash()",
    "bash(retries=datetime.date.fromisoformat(x).day)",
    'DAG("NAME_2", start_date=pendulum.datetime(2024, 1, 1, tz=x), schedule="@daily")',
    "if yaml.safe_load('a: @' + x): pass",
    "if eval(x + ' !'): pass",
    'requests.get("https://example.invalid", headers={"A": x})',
    "subprocess.run(['load', x])",
    "for one in boto3.client(x).buckets(): pass",
    "bash() >> boto3.client(x)",
    "bash() >> x",
    "sys.exit(x)",
    "bash(doc_md=pendulum.timezone(x))",
]

HEAD = """\
import argparse, base64, collections, configparser, copy, csv, dataclasses, datetime, functools, importlib
import io, json, os, re, string, subprocess, sys, textwrap, types
from pathlib import Path
from urllib.parse import quote, urlsplit
import boto3, pendulum, requests, yaml
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, TaskGroup, Variable, task
HERE = Path(__file__).parent
@dataclasses.dataclass
class Login:
    password: str
def bash(**arguments):
    return BashOperator(task_id="t", bash_command="load", **arguments)
def ini(path):
    parser = configparser.ConfigParser()
    parser.read(path)
    return parser
"""
CONFIG = """\
dependencies: [boto3, requests]
baseline: baseline.json
compile: {env_file: .env, variables_file: variables.json}
"""


class Route(NamedTuple):
    source: str
    steps: list[str]
    use: str


@st.composite
def routes(draw):
    source = draw(st.sampled_from(sorted(SOURCES)))
    steps = WRAPPINGS if source in LITERALS else WRAPPINGS + REWORKINGS
    uses = SENSITIVE_USES + QUOTING_USES
    if source not in DATA_FILES:
        uses = uses + PLAIN_USES
    return Route(source, draw(st.lists(st.sampled_from(steps), max_size=2)), draw(st.sampled_from(uses)))


def new_marker(random):
    return "".join(random.choices("bcdfghjkmnpqvwxzBCDFGHJKMNPQVWXZ23456789", k=20))


def write_project(root, routes, markers):
    files = {"leoflow.yaml": CONFIG, ".gitignore": "*.local\n", ".env": ""}
    variables = []
    for number, (route, marker) in enumerate(zip(routes, markers, strict=True)):
        expression, needed = SOURCES[route.source]
        lines = [f"x = {expression}", *route.steps, 'with DAG("NAME") as dag:', f"    {route.use}", ""]
        for path, template in {**needed, "dags/NAME.py": HEAD + "\n".join(lines)}.items():
            path = path.replace("NAME", f"d{number}")
            text = template.replace("NAME", f"d{number}").replace("MARK", marker)
            if path == "variables":
                variables.append(text)
            else:
                files[path] = files.get(path, "") + text
    files["variables.json"] = json.dumps(json.loads("{" + ",".join(variables) + "}"))
    (root / "dags").mkdir(parents=True)
    for path, text in files.items():
        (root / path).write_text(text)
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)


def traces_of(marker):
    """Finds the marker's middle in any case, also reversed or encoded."""
    middle = marker[4:-4]
    forms = []
    for text in (middle, middle.upper(), middle[::-1]):
        forms += [text, text.encode().hex()]
        for shift in range(3):
            forms.append(base64.b64encode(text[shift : shift + 9].encode()).decode())
    forms += [form[::-1] for form in forms]
    return re.compile("|".join(re.escape(form.lower()) for form in forms))
