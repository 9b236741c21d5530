"""Under real Airflow: runs the DAGs of a folder as `airflow dags test` does, and writes how they ended."""

import json
import sys

import pendulum
from airflow.dag_processing.dagbag import DagBag
from airflow.models.xcom import XComModel
from airflow.utils.db import initdb
from airflow.utils.session import create_session

folder, date, output = sys.argv[1:]
initdb()
bag = DagBag(folder)
assert not bag.import_errors, bag.import_errors
results = {}
for dag_id, dag in bag.dags.items():
    run = dag.test(logical_date=pendulum.parse(date))
    with create_session() as session:
        pushed = session.query(XComModel).filter_by(dag_id=dag_id, key="return_value")
        values = {(row.task_id, row.map_index): XComModel.deserialize_value(row) for row in pushed}
        instances = {
            f"{one.task_id}[{one.map_index}]": [one.state, values.get((one.task_id, one.map_index))]
            for one in run.get_task_instances(session=session)
        }
    results[dag_id] = {"state": run.state, "instances": instances}
with open(output, "w") as file:
    json.dump(results, file)
