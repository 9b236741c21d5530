"""Headless Neovim, with the set-up that docs/editors.md gives."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[3]
NEOVIM = REPOSITORY / ".neovim/bin/nvim"
DAG = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("orders", schedule=None, params={"region": "eu"}):
    BashOperator(task_id="load", bash_command="echo 😀é {{ params.region }}", retrys=1)  # Ours.
"""


@pytest.mark.skipif(not NEOVIM.exists(), reason="Neovim is missing; `.ci/install-tools` installs it")
def test_neovim_shows_explains_fixes_and_completes(project):
    [set_up] = re.findall(r"```lua\n(.*?)```", (REPOSITORY / "docs/editors.md").read_text(), re.DOTALL)
    root = project({"home/init.lua": set_up, "our dags/leoflow.yaml": "", "our dags/dag.py": DAG})
    session = Path(__file__).with_name("neovim.lua")
    environment = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}",
        "HOME": str(root / "home"),
        "LANG": "C.UTF-8",
        "SESSION": str(session),
    }
    start = "lua vim.schedule(function() dofile(vim.env.SESSION) end)"
    finished = subprocess.run(
        [NEOVIM, "--headless", "-n", "-u", "home/init.lua", "our dags/dag.py", "-c", start],
        cwd=root,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    seen = json.loads(finished.stdout)
    assert seen["marked"] == "retrys=1"
    assert "**unknown-argument**" in seen["hover"]
    assert seen["text"] == DAG.replace("retrys", "retries")
    assert seen["completed"] == ["region"]
    assert (root / "our dags/dag.py").read_text() == DAG
