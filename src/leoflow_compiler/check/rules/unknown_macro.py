from __future__ import annotations

import datetime as dt
import random
from collections.abc import Iterator, Mapping

from leoflow_artifact.airflow.macros import MACROS
from leoflow_compiler.analysis.jinja_uses import Lookup
from leoflow_compiler.analysis.task_templates import context_lookups
from leoflow_compiler.check.per_place import once_per_place
from leoflow_compiler.check.rule import Rule, Snippet
from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.project.context import Context
from leoflow_shim.core.suggest import did_you_mean, suggestion

# These are easily taken for the modules that they come from.
_NOT_MODULES = {"datetime": dt.datetime, "timedelta": dt.timedelta, "random": random.random}


def check(built: BuiltDag, context: Context, done: set[Span]) -> Iterator[Diagnostic]:
    for task in built.dag.tasks:
        if built.tasks[task.task_id].may_render_more:
            continue
        for template, text, lookup in context_lookups(built, task):
            if template.span in done or len(lookup.path) < 2 or lookup.optional:
                continue
            if any(path[:2] == lookup.path[:2] for path in lookup.setting.conditions):
                continue
            if fault := _fault(lookup, built):
                length, help = fault
                message = f"templates have no `{'.'.join(lookup.path[:length])}`"
                yield RULE.at(template.span, message, help, text.notes(lookup.line, context.config.root))


def _fault(lookup: Lookup, built: BuiltDag) -> tuple[int, str] | None:
    """How many steps of the path it takes to go wrong, and the help."""
    owner, name, *rest = lookup.path
    if owner == "var" and name not in ("value", "json") and not hasattr(dict, name):
        return 2, f"a Variable is `var.value.{name}`, or `var.json.{name}` to parse it"
    if owner != "macros":
        return None
    if name in _NOT_MODULES and rest and not hasattr(_NOT_MODULES[name], rest[0]):
        return 3, f"`macros.{name}` is `{name}` itself, not the module that holds it"
    if name in MACROS:
        return None
    if name in built.plugin_macros:
        offered = built.plugin_macros[name]
        if offered is None or not rest or rest[0] in offered:
            return None
        return 3, did_you_mean(rest[0], offered, "add it to the plugin's `macros`")
    if not rest:
        return 2, _help_for_function(name, built)
    # An installed package may bring a plugin of this name.
    for plugin in _plugins_offering(rest[0], built.plugin_macros):
        return 2, suggestion(f"macros.{name}.{rest[0]}", f"macros.{plugin}.{rest[0]}")
    return None


def _help_for_function(name: str, built: BuiltDag) -> str:
    for plugin in _plugins_offering(name, built.plugin_macros):
        return suggestion(f"macros.{name}", f"macros.{plugin}.{name}")
    own = built.dag.options.get("user_defined_macros")
    if isinstance(own, dict) and name in own:
        return f"the DAG's own macros have no prefix: write `{name}`"
    return did_you_mean(name, MACROS, "add it to the DAG's `user_defined_macros`, and drop `macros.`")


def _plugins_offering(name: str, plugins: Mapping[str, frozenset[str] | None]) -> list[str]:
    return [plugin for plugin, offered in plugins.items() if offered and name in offered]


def _running(expression: str) -> str:
    return f"""
        from airflow.providers.standard.operators.bash import BashOperator
        from airflow.sdk import DAG

        with DAG("orders"):
            BashOperator(task_id="load", bash_command="load {{{{ {expression} }}}}")
    """


_PLUGIN = {
    "plugins/shop.py": """
        from airflow.plugins_manager import AirflowPlugin

        def season(day):
            return day[:4]

        class Shop(AirflowPlugin):
            name = "shop"
            macros = [season]
    """
}

RULE = Rule(
    id="unknown-macro",
    severity="warning",
    explanation="""
        A template takes something from `macros` or `var` that isn't there, so the task fails as it starts.

        A plugin's macro is `macros.PLUGIN.NAME`, one from `user_defined_macros` has no prefix, and a Variable
        is `var.value.NAME`. Plugins are read from the project's `plugins` folder. A plugin that isn't there
        may come from an installed package, and isn't reported.
    """,
    valid=[_running("macros.ds_add(ds, 1)"), Snippet(_running("macros.shop.season(ds)"), files=_PLUGIN)],
    invalid=[_running("macros.add_days(ds, 1)"), Snippet(_running("macros.shop.seasons(ds)"), files=_PLUGIN)],
    check_file=once_per_place(check),
)
