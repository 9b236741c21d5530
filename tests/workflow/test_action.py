"""The steps of action.yml, run as GitHub's runner would, on a shallow clone."""

import re
from pathlib import Path

import yaml

ACTION = yaml.safe_load((Path(__file__).parents[2] / "action.yml").read_text())


def run_steps(shell, checkout, **given):
    """Installing and uploading need a network, so they are left out. Gives the results, and the summary."""
    inputs = {name: one["default"] for name, one in ACTION["inputs"].items()} | given
    summary = checkout.parent / "summary.md"

    def filled(text):
        return re.sub(r"\$\{\{ inputs\.(\w+) }}", lambda found: inputs[found[1]], text)

    results = []
    for step in ACTION["runs"]["steps"][1:]:
        if "working-directory" not in step:
            continue
        assert "${{" not in step["run"]
        env = {name: filled(value) for name, value in step["env"].items()}
        env |= {"GITHUB_STEP_SUMMARY": str(summary), "GITHUB_WORKSPACE": str(checkout)}
        env |= {"GITHUB_OUTPUT": str(checkout.parent / "output"), "RUNNER_TEMP": str(checkout.parent)}
        results.append(shell(step["run"], checkout / filled(step["working-directory"]), env))
    return *results, summary.read_text()


def test_the_action_annotates_and_summarises(repository, shell, tmp_path_factory):
    base = shell("git rev-parse HEAD").stdout.strip()
    checkout = tmp_path_factory.mktemp("runner") / "checkout"
    shell(
        f"echo select 2 > dags/load.sql; git commit -qam edit; git clone -q --depth 1 file://$PWD {checkout}"
    )

    check, diff, summary = run_steps(shell, checkout, base=base)
    assert (check.returncode, diff.returncode) == (0, 0), diff.stdout
    assert re.search(r"-\s*select 1\n\s*\+\s*select 2", summary)
    page = (checkout.parent / "output").read_text().strip().removeprefix("page=")
    assert re.search(r"-\s*select 1\\n\+\s*select 2", Path(page).read_text())

    check, _, _ = run_steps(shell, checkout, base=base, golden="true", page="")
    assert check.returncode == 1
    assert "::error title=leoflow (stale-artifact),file=dags/orders.py,line=5," in check.stdout
