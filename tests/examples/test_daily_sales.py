"""The cookbook's walk, step by step."""

import re
import subprocess
import sys

from terminals import on_terminal


def test_fail_debug_rerun_backfill_and_test(example, leoflow):
    folder = example("daily_sales")
    failed = leoflow("run", "dag.py", "--date", "2025-03-01", "--env-file", "local.env")
    assert failed.status == 1 and "total failed on try 1: ValueError" in failed.stdout
    short_id = re.search(r"--resume \S+\.(\d{6})", failed.stdout)[1]

    status, shown = on_terminal(folder, ["run", "--resume", short_id, "--pdb"], ["p row", "q"])
    assert status == 1 and "{'day': '2025-03-01', 'amount': '1,250'}" in shown

    source = folder / "dag.py"
    source.write_text(source.read_text().replace('row["amount"]', 'row["amount"].replace(",", "")'))
    resumed = leoflow("run", "--resume", short_id)
    assert resumed.status == 0 and "extract" not in resumed.stderr

    again = leoflow("run", "dag.py", "--task", "total", "--env-file", "local.env", "--stream")
    assert "total | Returned: 1370" in again.stderr and "warning" not in again.stderr
    forgetful = leoflow("run", "dag.py", "--task", "total", "--dry-run")
    assert "had AIRFLOW_VAR_CURRENCY, and this one doesn't; it was given --env-file" in forgetful.stderr

    week = leoflow(
        "run", "dag.py", "--date", "2025-03-02", "--until", "2025-03-08", "--env-file", "local.env"
    )
    assert week.stdout == "Runs of daily_sales from 2025-03-02 to 2025-03-08: 7 success.\n"
    ledger = (folder / "out/ledger.txt").read_text().splitlines()
    assert ledger[:2] == ["2025-03-01 1370 EUR", "2025-03-02 80 EUR"]
    assert len(ledger) == 8 and ledger == sorted(ledger)
    newest = leoflow("runs", "--limit", "1").stdout.split()
    assert newest[:4] == ["backfill__2025-03-08T00:00:00+00:00", "daily_sales", "2025-03-08", "success"]

    tests = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=folder, capture_output=True, text=True)
    assert "2 passed" in tests.stdout, tests.stdout
