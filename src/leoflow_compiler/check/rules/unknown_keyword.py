from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence

from leoflow_artifact.airflow.task_api import keywords_of
from leoflow_compiler.analysis.airflow_names import defining_path, object_named
from leoflow_compiler.analysis.context_use import uses_in
from leoflow_compiler.analysis.function_use import ImportedUse, MemberUse
from leoflow_compiler.analysis.guarded import catches
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.check.task_snippets import on_airflow_2, task_running
from leoflow_compiler.core.diagnostics import Diagnostic, Span, Subject
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context
from leoflow_compiler.project.own_catalog import other_versions
from leoflow_shim.core.problems import Advice, Rename
from leoflow_shim.core.suggest import did_you_mean

_COUNTERPARTS = {"default_var": "default", "default": "default_var"}


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    uses: dict[MemberUse | ImportedUse, None] = {}
    for _, use in uses_in(built):
        uses |= dict.fromkeys([*use.members, *use.imported])
    for one in uses:
        call, source = one.call, one.piece.source
        accepted = _accepted(one, context) if call and call.keywords else None
        if call is None or accepted is None:
            continue
        for keyword in call.keywords:
            if keyword.arg is None or keyword.arg in accepted:
                continue
            if one.guarded or catches(call, "TypeError", source.outline):
                continue
            message = f"`{_written(call)}` has no argument `{keyword.arg}`"
            subject = Subject("unknown-keyword", keyword.arg)
            yield RULE.at(source.span_of(keyword), message, _help(keyword.arg, accepted), subject=subject)


def _written(call: ast.Call) -> str:
    """Without arguments, which may hold secrets."""
    match call.func:
        case ast.Attribute(ast.Name(owner), method):
            return f"{owner}.{method}"
        case ast.Attribute(attr=name) | ast.Name(name):
            return name
    return "the call"


def _help(name: str, accepted: Sequence[str]) -> str:
    if _COUNTERPARTS.get(name) in accepted:
        help = f"write `{_COUNTERPARTS[name]}=`; `airflow.sdk` and `airflow.models` differ in this"
        return Advice(help, [Rename(name, _COUNTERPARTS[name])])
    return did_you_mean(name, accepted, "remove it", in_code=True)


def _accepted(use: MemberUse | ImportedUse, context: Context) -> Sequence[str] | None:
    """None if any keyword may do."""
    catalog, version = context.catalog, context.config.airflow_version
    if isinstance(use, ImportedUse):
        owner, _, method = use.path.rpartition(".")
        if _is_as_catalogued(use.path, context) and (
            own := catalog.keywords(defining_path(use.path, catalog))
        ):
            return own
    elif known := object_named(use.owner, catalog):
        return keywords_of(known, use.name, version)
    else:
        owner, method = use.owner.name, use.name
    listed = keywords_of(defining_path(owner, catalog), method, version)
    if listed is None and _is_as_catalogued(owner, context):
        return catalog.method_keywords(owner, method)
    return listed


def _is_as_catalogued(path: str, context: Context) -> bool:
    """The catalog holds one release of each provider, which is for Airflow 3."""
    if context.config.airflow_version == 2:
        return False
    package = context.catalog.package_of(defining_path(path, context.catalog))
    return package not in other_versions(context.declared.pins, context.catalog)


_SDK, _MODELS = "from airflow.sdk import Variable", "from airflow.models import Variable"
_HOOK = "from airflow.providers.http.hooks.http import HttpHook"


def _with_hook(body: str) -> Snippet:
    return Snippet(task_running(body, _HOOK), config="connectors: [http]")


RULE = Rule(
    id="unknown-keyword",
    severity="warning",
    explanation="""
        A task's code calls a method of the task instance, `Variable`, `XCom` or a hook, or makes a hook,
        with a keyword that it doesn't take. The task fails with a `TypeError` when it gets there. A common
        case is `default_var=`, which `airflow.models.Variable` takes and `airflow.sdk.Variable` calls
        `default=`.

        A method that takes `**kwargs` isn't checked. Nor are hooks under `airflow_version: 2`, or when the
        project pins another release of their provider than the [catalog](catalog.md) holds.
    """,
    valid=[
        task_running('Variable.get("shop", default="eu")', _SDK),
        task_running('Variable.get("shop", default_var="eu")', _MODELS),
        on_airflow_2(task_running('ti.xcom_push("orders", 3, execution_date=None)', parameters="ti")),
        _with_hook('HttpHook(method="GET").get_conn(headers={})'),
    ],
    invalid=[
        task_running('Variable.get("shop", default_var="eu")', _SDK),
        task_running('Variable.get("shop", default="eu")', _MODELS),
        task_running('context["ti"].xcom_pull(task_id="count")'),
        task_running('ti.xcom_push("orders", 3, execution_date=None)', parameters="ti"),
        _with_hook('HttpHook(conn_id="shop")'),
        _with_hook("hook = HttpHook()\nhook.get_conn(header={})"),
    ],
    check_file=once_per_place(check),
)
