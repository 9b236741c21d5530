"""What Airflow's DAG processor refuses once a file has run, as it serializes and stores each DAG."""

from __future__ import annotations

from leoflow_shim.api.base_arguments import BASE_DEFAULTS
from leoflow_shim.api.dag import DAG
from leoflow_shim.api.mapping import MappedOperator
from leoflow_shim.api.validation import dag_fields, groups, map_functions, task_fields
from leoflow_shim.api.validation.param_schemas import check_names, check_schemas
from leoflow_shim.api.validation.rendering import check_jinja_options


def check_storing(dag: DAG) -> None:
    dag_fields.check_stored(dag)
    # Airflow doesn't look into a dict that replaces the params.
    if "params" not in dag._leo_assigned_at:
        check_schemas(dag.params, dag._leo_place)
    check_names(dag.params, dag._leo_place)
    check_jinja_options(dag)
    groups.check_order(dag)
    for group in dag.task_group_dict.values():
        map_functions.check_stored(group._leo_expansion)
    for task in dag.tasks:
        task_fields.check_stored(task, BASE_DEFAULTS, isinstance(task, MappedOperator))
        check_names(task.params, task._leo_place)
        map_functions.check_stored(task._leo.expansion)
        if not task._leo.has_plain_params:
            check_schemas(task.params, task._leo_place)
