"""The hook and workflow files, which must name the place that leoflow is installed from."""

from __future__ import annotations

import importlib.metadata
import json
import re
from typing import NamedTuple

HOOK_FILE = ".pre-commit-config.yaml"
WORKFLOW_FILE = ".github/workflows/leoflow.yml"


class Origin(NamedTuple):
    url: str
    revision: str


def own_origin() -> Origin | None:
    """The git repository that this copy was installed from, if others could reach it too."""
    recorded = [one.read_text("direct_url.json") for one in importlib.metadata.distributions(name="leoflow")]
    held = json.loads(next(filter(None, recorded), "{}"))
    if "vcs_info" not in held or held["url"].startswith("file:"):
        return None
    return Origin(held["url"], held["vcs_info"]["commit_id"])


def hook_text(origin: Origin | None) -> str:
    if origin:
        return f"""\
repos:
  - repo: {json.dumps(origin.url)}
    rev: {json.dumps(origin.revision)}
    hooks:
      - id: leoflow-check
      - id: leoflow-compile
"""
    return """\
repos:
  # These run the leoflow that is on PATH.
  - repo: local
    hooks:
      - id: leoflow-check
        name: leoflow check
        entry: leoflow check --sync --affected
        language: system
        require_serial: true
        always_run: true
      - id: leoflow-compile
        name: leoflow compile
        entry: leoflow compile --sync --prune --staged
        language: system
        pass_filenames: false
        always_run: true
"""


def workflow_text(origin: Origin | None, folder: str) -> str:
    """`folder` is the project's, from the top of the repository."""
    head = """\
name: leoflow
on: pull_request
permissions:
  contents: read
jobs:
  dags:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
"""
    on_github = origin and re.search(r"github\.com[/:]([\w.-]+/[\w.-]+?)(\.git)?/?$", origin.url)
    if origin and on_github:
        return f"""{head}\
      - uses: {json.dumps(f"{on_github[1]}@{origin.revision}")}
        with:
          path: {json.dumps(folder)}
          golden: true
"""
    source = json.dumps(f"git+{origin.url}@{origin.revision}") if origin else "${{ vars.LEOFLOW_SOURCE }}"
    return f"""{head}\
      - run: pipx install "${{SOURCE:?set the repository variable LEOFLOW_SOURCE to what pip should install}}"
        env:
          SOURCE: {source}
      - run: leoflow compile --sync --check --format github
        working-directory: {json.dumps(folder)}
      - if: ${{{{ !cancelled() }}}}
        run: |
          git fetch --quiet --depth=1 origin "$BASE"
          leoflow diff --git "$BASE" --sync --format html > "$RUNNER_TEMP/leoflow-diff.html" || [ $? = 1 ]
          leoflow diff --git "$BASE" --format markdown >> "$GITHUB_STEP_SUMMARY"
        working-directory: {json.dumps(folder)}
        env:
          BASE: ${{{{ github.event.pull_request.base.sha }}}}
      - if: ${{{{ !cancelled() }}}}
        uses: actions/upload-artifact@v4
        with:
          name: leoflow-diff
          path: ${{{{ runner.temp }}}}/leoflow-diff.html
          overwrite: true
"""
