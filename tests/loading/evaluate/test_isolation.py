"""A file's result is the same whichever files were compiled before it."""

import json

from sources import dag_source

WITNESS = """
    import calendar_free, json, logging, os, sys, textwrap, pendulum, pytz, yaml
    from airflow.exceptions import AirflowException
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, TriggerRule, chain, task
    import airflow.sdk

    seen = [
        calendar_free.VALUES, os.environ.get("LEFT", "unset") == "unset", BashOperator.template_fields,
        json.dumps({"a": "\\n"}), pendulum.datetime(2025, 1, 6).format("dddd"), yaml.safe_load("a: yes"),
        logging.getLogger("shared").level, sys.argv[-1] == "left", open("data.txt").read(),
        [hasattr(one, "left") for one in (chain, task, DAG, AirflowException, airflow.sdk, textwrap.dedent)],
        hasattr(TriggerRule.ALWAYS, "left"), pytz.country_timezones["NZ"],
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
    "import pytz; pytz.country_timezones['NZ'].append('UTC')",
    "raise ValueError",
]


def test_nothing_that_a_file_leaves_behind_reaches_the_next(project, leoflow):
    files = {"calendar_free.py": "VALUES = []", "sub/calendar_free.py": "VALUES = [2]"}
    files |= {"data.txt": "top", "sub/data.txt": "sub"}
    for number, line in enumerate(["pass", *MEDDLING]):
        files[f"case{number:02}_a.py"] = dag_source(f"meddler{number}", top=line)
        files[f"case{number:02}_b.py"] = WITNESS.replace('"witness"', f'"witness{number}"')
    root = project(files)
    leoflow("compile", ".")
    seen = [json.loads(path.read_text())["tasks"] for path in root.glob("build/witness*/dag.json")]
    assert seen == [seen[0]] * (len(MEDDLING) + 1)
