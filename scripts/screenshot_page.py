"""Writes docs/page.png: the page for a small change, as Chromium shows it. Run it with .venv's Python."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parent.parent / "docs/page.png"
OLD = '''
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as SQL
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, Asset, TaskGroup

ORDERS = Asset("warehouse.orders")
MERGE = """insert into orders
select id, customer, total
from staging.orders
where day = '{{ ds }}'
"""

with DAG("orders", schedule="0 6 * * *"):
    with TaskGroup("extract") as extract:
        for source in ("shop", "app", "stores"):
            BashOperator(task_id=source, bash_command=f"fetch {source}")
    with TaskGroup("load") as load:
        merge = SQL(task_id="merge", conn_id="warehouse", sql=MERGE, retries=1, outlets=[ORDERS])
        SQL(task_id="refunds", conn_id="warehouse", sql="call load_refunds()")
        SQL(task_id="customers", conn_id="warehouse", sql="call load_customers()")
    extract >> load >> BashOperator(task_id="publish", bash_command="publish")
    merge >> BashOperator(task_id="export_csv", bash_command="export orders", pool="exports")

with DAG("revenue", schedule=[ORDERS]):
    BashOperator(task_id="report", bash_command="report --days 7")
'''
EDITS = {
    "'{{ ds }}'\n": "'{{ ds }}'\n  and not cancelled\n",
    "retries=1": "retries=3",
    'BashOperator(task_id="export_csv", bash_command="export orders", pool="exports")': (
        'SQL(task_id="check_totals", conn_id="warehouse", sql="call check_totals()")'
    ),
    "--days 7": "--days 30",
}


def write_page(folder: Path) -> Path:
    new = OLD
    for before, after in EDITS.items():
        new = new.replace(before, after)
    for name, source in (("old", OLD), ("new", new)):
        (folder / name).mkdir()
        (folder / name / "orders.py").write_text(source)
        (folder / name / "leoflow.yaml").write_text("dependencies: [apache-airflow-providers-common-sql]\n")
    page = folder / "page.html"
    command = [sys.executable, "-m", "leoflow_compiler", "diff", "old", "new", "--format", "html"]
    page.write_bytes(subprocess.check_output(command, cwd=folder))
    return page


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1180, "height": 520}, offline=True)
        tab.goto(write_page(Path(folder)).as_uri())
        tab.get_by_label("extract", exact=True).locator(".handle").click()
        tab.get_by_label("load.merge changed").click()
        tab.keyboard.press("0")
        tab.get_by_role("heading", level=1).click()
        tab.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
