"""What templates and functions ask of a run, and the control plane's runtime doesn't offer."""

from __future__ import annotations

import re

from leoflow_artifact.airflow.context_keys import CONTEXT_KEYS
from leoflow_compiler.analysis.context_use import main_use
from leoflow_compiler.analysis.pulls import pulls_of
from leoflow_compiler.analysis.templated import free_names, rendered_texts
from leoflow_compiler.loading.capture.task import needs_source
from leoflow_compiler.loading.outcome import BuiltDag
from leoflow_compiler.targets.format_1 import allowed
from leoflow_compiler.targets.format_1.refusals import Refusals, Refuser, Uncarried
from leoflow_compiler.targets.format_1.values import require_delivered

_MISSING = CONTEXT_KEYS - allowed.CONTEXT_KEYS
_MAY_NAME_ONE = re.compile("|".join(sorted(_MISSING)))


def refuse_missing_context(built: BuiltDag, refusals: Refusals) -> None:
    def refuser(task_id: str) -> Refuser:
        return Refuser(refusals, f"task `{task_id}`", built.tasks[task_id].span_of)

    for task in built.dag.tasks:
        origin, refuse = built.tasks[task.task_id], refuser(task.task_id)
        asked = {read.key: read.span for read in main_use(built, task).keys}
        for template in rendered_texts(task):
            if _MAY_NAME_ONE.search(template.text):
                asked |= dict.fromkeys(free_names(template.text), origin.span_of(template.argument))
            if needs_source(template.text):
                problem = "a template reads another file or the DAG's objects, which its pod doesn't have"
                refuse(template.argument, problem, "write that text into the template")
            if template.path and origin.template_ext and template.text.endswith(origin.template_ext):
                problem = f"the text of {template.path} ends like a file's name, and would be taken for one"
                refuse(template.argument, problem, "end the file with a newline")
        for name in sorted(asked.keys() & _MISSING):
            refuse(asked[name], f"the run's context has no `{name}`", "do without it, or pass it in `params`")
    for pull in pulls_of(built):
        refuse = refuser(pull.reader.task_id)
        try:
            require_delivered(pull.task_id, pull.key or "return_value", built.dag)
        except Uncarried as error:
            refuse(pull.span, f"it pulls {error.args[0]}", error.args[1])
        if pull.task_id in built.dag.tasks_by_id and pull.task_id not in pull.reader.depends_on:
            problem = f"it pulls from `{pull.task_id}`, and gets results only from tasks directly upstream"
            refuse(pull.span, problem, f"add an edge from `{pull.task_id}` to this task")
