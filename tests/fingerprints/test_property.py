"""Any edit that changes what a generated DAG's task returns changes its artifact; comments and layout don't."""

import ast
import json
import random
import re
import subprocess
import sys

import pytest

from compiling import compile_paths

SEEDS = range(8)
EDITS_PER_DAG = 6
# Each defines `NEW()` from `OLD()` and `OTHER()`. A `#` stands for a number.
LINKS = [
    "def NEW():\n    return OLD() + #",
    "if # > 50:\n    NEW_k = #\nelse:\n    NEW_k = #\ndef NEW():\n    return OLD() * NEW_k",
    "NEW_k = #\ndef NEW(k=NEW_k):\n    return OLD() - k",
    "def NEW_make(k, f):\n    return lambda: f() + k\nNEW = NEW_make(#, OLD)",
    "class NEW_C:\n    k = #\n    def __init__(self, j):\n        self.j = j\n"
    "    def get(self):\n        return OLD() + self.k * self.j\nNEW = NEW_C(#).get",
    "NEW_t = {'a': [OLD, OTHER]}\nNEW_t['k'] = #\ndef NEW():\n    return NEW_t['a'][# % 2]() + NEW_t['k']",
    "def NEW_add(f, k):\n    return f() + k\nNEW = functools.partial(NEW_add, OLD, k=#)",
    "def NEW_by(k):\n    def wrap(f):\n        @functools.wraps(f)\n        def inner():\n"
    "            return f() * k\n        return inner\n    return wrap\n@NEW_by(#)\ndef NEW():\n    return OLD() + #",
    "NEW_k = int((HERE / 'data.txt').read_text())\ndef NEW():\n    return OLD() + NEW_k",
    "def NEW():\n    return OLD() + int((HERE / 'data.txt').read_text())",
    "NEW = [OLD, OTHER][# % 2]",
]
HEAD = "import functools\nfrom pathlib import Path\nHERE = Path(__file__).parent\n"
DAG = """
from airflow.sdk import DAG, task
with DAG("generated"):
    @task
    def result():
        return f4()
    result()
"""
# Plain Python runs each task, with just enough in the place of Airflow.
RUN = """
import contextlib, json, runpy, sys, types
sdk = sys.modules["airflow.sdk"] = types.ModuleType("airflow.sdk")
sdk.DAG, sdk.task = contextlib.nullcontext, lambda function: function
results = {}
for folder in sys.argv[1:]:
    sys.path[0] = folder
    for name in ("early", "late"):
        sys.modules.pop(name, None)
    results[folder] = runpy.run_path(folder + "/dag.py")["result"]()
print(json.dumps(results))
"""
NUMBER = re.compile(r"(?<![\w%])(?<!% )\d+\b")


def chain(choices, first):
    lines = [HEAD, first]
    for number in range(1, 5):
        link = choices.choice(LINKS).replace("NEW", f"f{number}").replace("OLD", f"f{number - 1}")
        lines.append(link.replace("OTHER", f"f{choices.randrange(number)}"))
    return re.sub("#", lambda _: str(choices.randrange(2, 100)), "\n".join(lines)) + "\n"


def generated(choices):
    """The DAG file imports `early`, whose code imports `late` only when it runs."""
    return {
        "late.py": chain(choices, "def f0():\n    return #"),
        "early.py": chain(choices, "def f0():\n    import late\n    return late.f4()"),
        "dag.py": chain(choices, "from early import f4 as f0") + DAG,
        "data.txt": "7",
    }


def edited(files, choices):
    places = [(name, found) for name, text in files.items() for found in NUMBER.finditer(text)]
    name, found = choices.choice(places)
    number = str(int(found[0]) + choices.choice([1, 51]))
    return {**files, name: files[name][: found.start()] + number + files[name][found.end() :]}


def reformatted(files):
    changed = dict(files)
    for name in ("late.py", "early.py", "dag.py"):
        text = ast.unparse(ast.parse(files[name])).replace("    ", "  ")
        # The docstring of a task's own function is its `doc_md`.
        text = re.sub(r"(?m)^( *)def (?!result).*:$", r'\g<0>\n\1  """Words."""', text)
        changed[name] = '"""A module."""\n' + text.replace("\n", "  # a comment\r\n\r\n")
    return changed


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """For each seed, the result and artifact of the DAG, of its reformatted twin, and of each edit."""
    root = tmp_path_factory.mktemp("generated")
    folders = {}
    for seed in SEEDS:
        choices = random.Random(seed)
        files = generated(choices)
        versions = [files, reformatted(files), *(edited(files, choices) for _ in range(EDITS_PER_DAG))]
        folders[seed] = [root / f"{seed}-{number}" for number in range(len(versions))]
        for folder, version in zip(folders[seed], versions, strict=True):
            folder.mkdir()
            for name, text in {**version, "leoflow.yaml": "{}"}.items():
                (folder / name).write_bytes(text.encode())
    every = [str(folder) for group in folders.values() for folder in group]
    results = json.loads(subprocess.check_output([sys.executable, "-B", "-c", RUN, *every]))
    texts = {one.file: one.text for one in compile_paths([f"{folder}/dag.py" for folder in every]).artifacts}
    return {
        seed: [(results[str(folder)], texts[str(folder / "dag.py")]) for folder in group]
        for seed, group in folders.items()
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_another_result_means_another_artifact(outcomes, seed):
    (result, artifact), _, *edits = outcomes[seed]
    assert artifact not in [text for other, text in edits if other != result]


def test_many_of_the_edits_change_the_result(outcomes):
    changing = [
        other for (result, _), _, *edits in outcomes.values() for other, _ in edits if other != result
    ]
    assert len(changing) > len(SEEDS) * EDITS_PER_DAG / 3


@pytest.mark.parametrize("seed", SEEDS)
def test_comments_and_layout_change_nothing(outcomes, seed):
    assert outcomes[seed][0] == outcomes[seed][1]
