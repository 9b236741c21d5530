"""All of one file's refusals: those of its DAGs, of its spellings and assumptions, and of its settings."""

from __future__ import annotations

from leoflow_compiler.analysis.old_spellings import old_spellings_in_tasks
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_compiler.project.context import Context
from leoflow_compiler.targets.format_1.dag import dag_document
from leoflow_compiler.targets.format_1.refusals import Refusal, Refusals
from leoflow_compiler.targets.format_1.settings import refuse_misfits

_PINNED_KINDS = ("env", "variables", "config")


def refusals_of(evaluation: Evaluation, context: Context) -> Refusals:
    refusals, config = Refusals(), context.config
    old = [found for found in evaluation.diagnostics if found.rule == "airflow2-removed"]
    for built in evaluation.dags:
        dag_document(built, config, refusals)
        # After an error, the tasks may only not have been built yet.
        if not built.dag.tasks and all(found.severity != "error" for found in evaluation.diagnostics):
            refusals.add(Refusal(built.span, "it has no tasks", "add a task"), f"DAG `{built.dag.dag_id}`")
        old += old_spellings_in_tasks(built, context)
    for found in old:
        problem = found.message
        if moved := found.names("old-name"):
            # The message goes on to say what it is compiled as, and here it isn't compiled.
            problem = f"Airflow 3 has no `{moved[0]}`"
        refusals.add(Refusal(found.span, f"{problem}, and the pods run Airflow 3", found.help))
    if evaluation.dags:
        refuse_misfits(config, refusals)
        _refuse_assumptions(evaluation, context, refusals)
        if config.airflow_version == 2:
            way_out = "rewrite the DAGs with `leoflow fix`, then remove this key"
            refusals.add(Refusal(config.span_of("airflow_version"), "pods run Airflow 3", way_out))
    return refusals


def _refuse_assumptions(evaluation: Evaluation, context: Context, refusals: Refusals) -> None:
    """Nothing records or checks an assumption there, so only the author may make one, with a pin."""
    built = evaluation.dags[0]
    for kind, names in built.dag.assumes.items():
        for name, value in names.items():
            if kind == "python" and value == str(context.config.python_version):
                continue
            if kind in (*_PINNED_KINDS, "files", "calls", "clock") and value is not None:
                continue
            if kind == "guards":
                # If one fails there is no graph at all, rather than another.
                continue
            way_out = "make the graph the same either way, and decide inside a task"
            if kind in _PINNED_KINDS:
                way_out = f"state its value with `--pin {kind}.{name}=VALUE`, or under `compile.{kind}`"
            elif kind == "imports":
                way_out = "declare the package under `dependencies`, or import it inside a task"
            warnings = (one for one in evaluation.diagnostics if one.severity == "warning")
            span = next((one.span for one in warnings if one.is_about(name)), built.span)
            problem = f"the graph rests on a guess about `{kind}.{name}`, which nothing would check"
            refusals.add(Refusal(span, problem, way_out))
