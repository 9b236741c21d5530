"""Airflow's own DAG processor on DAG files, and on their bundle."""

from __future__ import annotations

import multiprocessing
import shutil
import statistics
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from subprocess import STDOUT, Popen
from typing import NamedTuple

from measure import LEOFLOW, Command, environment_in

_HEAVY = """\
import boto3
import pandas
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task
from google.cloud import bigquery, storage


@task
def copy():
    body = boto3.client("s3").get_object(Bucket="landing", Key="NUMBER.csv")["Body"]
    orders = pandas.read_csv(body)
    storage.Client().bucket("raw").blob("NUMBER.csv").upload_from_string(orders.to_csv())
    bigquery.Client().load_table_from_dataframe(orders, "shop.orders").result()


with DAG("orders_NUMBER", schedule="@daily"):
    copy() >> BashOperator(task_id="report", bash_command="report --day {{ ds }}")
"""
_TRIVIAL = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("orders_NUMBER", schedule="@daily"):
    BashOperator(task_id="report", bash_command="report --day {{ ds }}")
"""


class Times(NamedTuple):
    """Seconds for one pass over a folder."""

    wall: float
    cpu: float


class Processor:
    """A DAG processor with a database of its own, which parses its folder once whenever it is asked to."""

    def __init__(self, python: str, dags: Path, count: int, database: Path) -> None:
        home = dags.parent.with_name(f"{dags.parent.name}_{dags.name}_home")
        (home / "airflow").mkdir(parents=True)
        shutil.copy(database, home / "airflow")
        environment = environment_in(home) | {
            "AIRFLOW__CORE__DAGS_FOLDER": str(dags),
            "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "0",
            # On a busy machine, the heavy files would pass the defaults.
            "AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT": "600",
            "AIRFLOW__DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT": "600",
        }
        self._log = home / "log"
        self._pipe, theirs = multiprocessing.Pipe()
        script = Path(__file__).with_name("dag_processor_passes.py")
        with theirs, self._log.open("w") as log:
            words = [python, "-P", str(script), str(theirs.fileno()), str(count)]
            self._process = Popen(
                words, env=environment, stdout=log, stderr=STDOUT, pass_fds=[theirs.fileno()]
            )

    def parse(self) -> Times:
        try:
            self._pipe.send("parse")
            return Times(*self._pipe.recv())
        except (EOFError, ConnectionError):
            sys.exit(f"The DAG processor failed:\n{self._log.read_text()[-3000:]}")

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()


def table(scratch: Path, python: str, rounds: int) -> Iterator[str]:
    Command([python, "-m", "airflow", "db", "migrate"], scratch, environment_in(scratch)).run()
    yield "| Files | Source | Bundle | Times faster | Source, CPU | Bundle, CPU | Times less CPU |"
    yield "|---|---|---|---|---|---|---|"
    heavy = _compare(_project(scratch / "heavy", _HEAVY, 4), python, rounds)
    yield _row("4 that import pandas, boto3 and Google's clients", *heavy)
    trivial = _compare(_project(scratch / "trivial", _TRIVIAL, 12), python, rounds)
    yield _row("12 with one Bash task", *trivial)


def _project(folder: Path, template: str, count: int) -> Path:
    (folder / "dags").mkdir(parents=True)
    (folder / "leoflow.yaml").touch()
    (folder / "requirements.txt").write_text("boto3\ngoogle-cloud-bigquery\ngoogle-cloud-storage\npandas\n")
    for number in range(count):
        source = template.replace("NUMBER", str(number))
        (folder / f"dags/orders_{number}.py").write_text(source)
    Command([LEOFLOW, "bundle", "-o", "bundle"], folder, environment_in(folder.parent)).run()
    return folder


def _compare(project: Path, python: str, rounds: int) -> list[Times]:
    """The medians for the source and the bundle. They take turns, after a pass that fills the database."""
    count = len(list(project.glob("dags/*.py")))
    database = project.parent / "airflow/airflow.db"
    with ExitStack() as stack:
        processors = []
        for name in ("dags", "bundle"):
            processors.append(
                stack.enter_context(closing(Processor(python, project / name, count, database)))
            )
        passes: dict[Processor, list[Times]] = {processor: [] for processor in processors}
        for _ in range(rounds + 1):
            for processor in processors:
                passes[processor].append(processor.parse())
    return [_median(times[1:]) for times in passes.values()]


def _median(times: list[Times]) -> Times:
    return Times(statistics.median(one.wall for one in times), statistics.median(one.cpu for one in times))


def _row(files: str, source: Times, bundle: Times) -> str:
    cells = [files]
    for theirs, ours in zip(source, bundle, strict=True):
        cells += [f"{theirs:.2f} s", f"{ours:.2f} s", f"{theirs / ours:.1f}"]
    return f"| {' | '.join(cells)} |"
