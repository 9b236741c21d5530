"""A file's result is the same whichever files its process loaded before."""

import json
import subprocess
import sys
from pathlib import Path

from sources import dag_source

REPOSITORY = Path(__file__).parents[2]
# Prints each file's result, and how many processes were forked for them.
DRIVER = """
import json, os, sys
from leoflow_compiler.config.model import Options
from leoflow_compiler.discover.projects import Projects
from leoflow_compiler.evaluate.evaluator import Evaluator
from leoflow_compiler.pipeline.one_file import FileCompiler

reuse, *files = sys.argv[1:]
forks, results = [], []
os.register_at_fork(before=lambda: forks.append(1))
compiler = FileCompiler(Evaluator(reuse=reuse == "True"))
for file in files:
    config = Projects(Options(no_cache=True)).config_of(os.path.dirname(file), os.path.dirname(file))
    # As the rules do when they first meet a template.
    len(results) == 3 and __import__("jinja2")
    results.append(compiler.finish(compiler.evaluate(file, config), file, config).to_json())
print(json.dumps([results, len(forks)]))
"""
WITNESS = """
    import calendar_free, json, logging, os, sys, textwrap, pendulum, yaml
    from airflow.exceptions import AirflowException
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, TriggerRule, chain, task
    import airflow.sdk

    seen = [
        calendar_free.VALUES, os.environ.get("LEFT", "unset") == "unset", BashOperator.template_fields,
        json.dumps({"a": "\\n"}), pendulum.datetime(2025, 1, 6).format("dddd"), yaml.safe_load("a: yes"),
        logging.getLogger("shared").level, sys.argv[-1] == "left", open("data.txt").read(),
        [hasattr(one, "left") for one in (chain, task, DAG, AirflowException, airflow.sdk, textwrap.dedent)],
        hasattr(TriggerRule.ALWAYS, "left"),
    ]
    with DAG("witness"):
        BashOperator(task_id="show", bash_command=str(seen))
"""
MEDDLING = [
    "import calendar_free; calendar_free.VALUES.append(1)",
    "import os; os.environ['LEFT'] = 'behind'",
    "import os; os.chdir('sub')",
    "import sys; sys.path.insert(0, 'sub'); import calendar_free",
    "import sys; sys.argv.append('left')",
    "import json; json.dumps = repr",
    "import json; json.encoder.ESCAPE_DCT['\\n'] = '!'",
    "import json; json._default_encoder.item_separator = json._default_encoder.key_separator = '!'",
    "import pendulum; pendulum.set_locale('fr')",
    "import yaml; yaml.SafeLoader.yaml_implicit_resolvers.pop('y')",
    "import yaml; yaml.SafeLoader.add_constructor('tag:yaml.org,2002:bool', lambda *_: 1)",
    "import logging; logging.getLogger('shared').setLevel(5)",
    "import textwrap; textwrap.dedent.left = 1",
    "import builtins; builtins.str = repr",
    "from airflow.providers.standard.operators.bash import BashOperator; BashOperator.template_fields = ()",
    "from airflow.sdk import chain; chain.left = 1",
    "from airflow.sdk import task; task.left = 1",
    "from airflow.sdk import TriggerRule; TriggerRule.ALWAYS.left = 1",
    "from airflow.exceptions import AirflowException; setattr(AirflowException, 'left', 1)",
    "import airflow.sdk; vars(airflow.sdk)['left'] = 1",
    "DAG('never_closed').__enter__()",
    "raise ValueError",
]


def compiled(files, reuse):
    command = [sys.executable, "-P", "-c", DRIVER, str(reuse), *files]
    finished = subprocess.run(
        command, env={"PYTHONHASHSEED": "0"}, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def test_nothing_that_a_file_leaves_behind_reaches_the_next(project):
    meddlers = {f"meddler_{number}.py": dag_source("m", top=line) for number, line in enumerate(MEDDLING)}
    helpers = {"calendar_free.py": "VALUES = []", "sub/calendar_free.py": "VALUES = [2]"}
    root = project({"witness.py": WITNESS, "data.txt": "top", "sub/data.txt": "sub", **helpers, **meddlers})
    witness = root / "witness.py"
    # Twice over, since a process that has just learnt a new name is given up anyway.
    results, _ = compiled(
        [witness] * 3 + [one for name in meddlers for one in (root / name, witness)] * 2, True
    )
    assert results[0]["artifacts"], results[0]["diagnostics"]
    assert [MEDDLING[at % len(MEDDLING)] for at, seen in enumerate(results[4::2]) if seen != results[0]] == []
    assert compiled([witness] * 4 + [root / "meddler_1.py"] + [witness] * 12, True)[1] <= 5


def test_the_golden_cases_and_examples_compile_as_they_do_alone():
    files = sorted(path for name in ("golden", "examples") for path in REPOSITORY.glob(f"{name}/*/dag.py"))
    files = [path for path in files if "invalid_config" not in str(path)]
    (alone, most), (together, fewer) = compiled(files, False), compiled(files * 3, True)
    assert together == alone * 3
    assert fewer < 2 * most
