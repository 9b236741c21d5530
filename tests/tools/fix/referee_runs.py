"""Under real Airflow 2 or 3: runs each DAG of a folder once, and writes its states and XComs."""

import json
import sys

import pendulum
from airflow import __version__
from airflow.utils.db import initdb
from airflow.utils.session import create_session

if __version__.startswith("2."):
    from airflow.models import DagBag, XCom
else:
    from airflow.dag_processing.dagbag import DagBag
    from airflow.models.xcom import XComModel as XCom

folder, output = sys.argv[1:]
date = pendulum.datetime(2025, 3, 12, 9)
initdb()
bag = DagBag(folder)
assert not bag.import_errors, bag.import_errors
results = {}
for dag_id, dag in bag.dags.items():
    run = dag.test(**{"execution_date" if __version__.startswith("2.") else "logical_date": date})
    with create_session() as session:
        rows = session.query(XCom).filter_by(dag_id=dag_id)
        results[dag_id] = {
            "states": {one.task_id: one.state for one in run.get_task_instances(session=session)},
            "xcoms": {f"{row.task_id}.{row.key}": row.value for row in rows},
        }
with open(output, "w") as file:
    json.dump(results, file)
