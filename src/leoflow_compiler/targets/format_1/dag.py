"""The top level of a document."""

from __future__ import annotations

from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.config.model import Config
from leoflow_compiler.targets.format_1 import allowed, settings
from leoflow_compiler.targets.format_1.refusals import Refusals, Refuser, Uncarried
from leoflow_compiler.targets.format_1.run_context import refuse_missing_context
from leoflow_compiler.targets.format_1.schedule import schedule_text, start_date
from leoflow_compiler.targets.format_1.task import task_entry
from leoflow_compiler.targets.format_1.values import is_id, plain, whole

_AIRFLOWS_LIMIT = 16


def dag_document(built: BuiltDag, config: Config, refusals: Refusals) -> dict[str, Json]:
    """Sound only if nothing was added to `refusals`. Those of the whole file are in `whole_file`."""
    dag = built.dag
    refuse = Refuser(refusals, f"DAG `{dag.dag_id}`", built.span_of)
    _refuse_structure(built, refuse)
    refuse_missing_context(built, refusals)
    tags = [tag for tag in dag.tags if isinstance(tag, str)] if isinstance(dag.tags, list) else []
    optional = {
        "description": dag.description if isinstance(dag.description, str) else None,
        "tags": tags or None,
        "schedule": schedule_text(dag.schedule, refuse),
        "start_date": start_date(built, refuse),
        "catchup": dag.catchup or None,
        **_limits(built, refuse),
        **_options(built, refuse),
        "params": _params(built, refuse) or None,
        "default_args": settings.default_args(dag, config) or None,
        **settings.of_dag(config),
    }
    return {
        "schema_version": "1.0",
        "dag_id": dag.dag_id,
        "dag_version": dag.dag_version or "dev",
        "image": dag.image or "",
        **{key: value for key, value in optional.items() if value is not None},
        "tasks": [task_entry(task, built, config, refusals) for task in dag.tasks],
    }


def _refuse_structure(built: BuiltDag, refuse: Refuser) -> None:
    dag = built.dag
    if not is_id(dag.dag_id):
        refuse(
            "dag_id", "its id isn't valid", "use up to 200 ASCII letters, digits, `_` and `-`, with no dot"
        )
    if dag.end_date is not None:
        refuse("end_date", *allowed.no_place_for("end_date"))
    for group in dag.groups:
        if group.mapping:
            span = built.groups.get(group.group_id, built.span)
            refuse(span, f"the group `{group.group_id}` is mapped", "build the groups in a loop")
    for name in allowed.unlisted_fields(dag):
        refuse(name, *allowed.no_place_for(name))


def _limits(built: BuiltDag, refuse: Refuser) -> dict[str, Json]:
    limits = {}
    for name in ("max_active_runs", "max_active_tasks"):
        if name in built.arguments or getattr(built.dag, name) != _AIRFLOWS_LIMIT:
            with refuse.carrying(name):
                limits[name] = whole(plain(getattr(built.dag, name)), 1)
    return limits


def _options(built: BuiltDag, refuse: Refuser) -> dict[str, Json]:
    kept = {}
    for name, value in built.dag.options.items():
        if name == "is_paused_upon_creation":
            with refuse.carrying(name):
                kept[name] = bool(plain(value))
        elif name not in allowed.DESCRIPTIVE_DAG_OPTIONS and not (
            name == "template_searchpath" and _is_in_project(value)
        ):
            refuse(name, *allowed.no_place_for(name))
    return kept


def _is_in_project(folders: Json) -> bool:
    """Then the templates that were found there are inlined."""
    if tag_of(folders) in ("$pathlib", "$tuple"):
        return _is_in_project(*folders.values())
    return all(map(_is_in_project, folders)) if isinstance(folders, list) else tag_of(folders) == "$path"


def _params(built: BuiltDag, refuse: Refuser) -> dict[str, Json]:
    params = {}
    for name, param in built.dag.params.items():
        with refuse.carrying("params", f"params.{name}"):
            if not isinstance(schema := plain(param.schema) or {}, dict):
                raise Uncarried("a schema that isn't a dict", "write the schema as a dict")
            params[name] = {
                "schema": schema,
                **({"default": plain(param.default[0])} if param.default else {}),
            }
    return params
