"""The options from which Airflow builds a DAG's Jinja environment."""

from __future__ import annotations

import inspect
from typing import Any

from leoflow_shim.api.validation.shapes import is_known
from leoflow_shim.core.session import session
from leoflow_shim.core.suggest import did_you_mean

_ARGUMENT = "jinja_environment_kwargs"


def check_jinja_options(dag: Any) -> None:
    options = getattr(dag, _ARGUMENT)
    if not is_known(options) or not isinstance(options, dict) or not options:
        return
    import jinja2

    accepted = inspect.signature(jinja2.Environment).parameters
    place = dag._leo_assigned_at.get(_ARGUMENT, dag._leo_place)
    for name in options:
        if not isinstance(name, str) or name in accepted:
            continue
        message = f"Jinja has no option `{name}`"
        help = did_you_mean(name, accepted, "remove it", in_code=True)
        if any(map(_looks_for_files, dag.tasks)):
            session.error("invalid-argument", message, help, place, argument=_ARGUMENT)
        else:
            session.warn(
                "breaks-when-run", f"{message}, so each task would fail", help, place, argument=_ARGUMENT
            )


def _looks_for_files(task: Any) -> bool:
    """Whether Airflow builds the environment as it loads the file, to read this task's template files."""
    extensions, fields = task.template_ext, task.template_fields
    if type(extensions) not in (list, tuple) or type(fields) not in (list, tuple) or not extensions:
        return False
    endings = tuple(ending for ending in extensions if type(ending) is str)
    for field in fields:
        value = vars(task).get(field)
        if type(value) is list or (type(value) is str and value.endswith(endings)):
            return True
    return False
