"""How often `fix` compiles a file of an Airflow 2 project."""

import os
from collections import Counter
from unittest import mock

from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.tools.fix.run import fix_paths
from sources import write_files

SOURCE = """\
from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator

with DAG("NAME", schedule_interval="0 6 * * *", start_date=datetime(2024, 1, 1)):
    BashOperator(task_id="load", bash_command="load {{ VARIABLE }}")
"""


def test_only_a_file_whose_rewrite_needs_findings_is_compiled_more_than_twice(tmp_path):
    files = {"leoflow.yaml": "airflow_version: 2\n"}
    for name, variable in (("plain", "ds"), ("templated", "execution_date")):
        files[f"{name}.py"] = SOURCE.replace("NAME", name).replace("VARIABLE", variable)
    root = write_files(tmp_path, files)

    with mock.patch.object(
        Workspace, "compile_drafts", autospec=True, side_effect=Workspace.compile_drafts
    ) as spy:
        outcome = fix_paths([str(root)], Options())

    compiles = Counter(os.path.basename(file) for call in spy.call_args_list for file in call.args[1])
    assert compiles == {"plain.py": 2, "templated.py": 4}
    plain, templated = (rewrite.new.decode() for rewrite in outcome.rewrites)
    assert 'schedule=CronDataIntervalTimetable("0 6 * * *"' in plain
    assert templated == plain.replace("plain", "templated").replace("{{ ds }}", "{{ logical_date }}")
    assert outcome.left == []
