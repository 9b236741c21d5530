"""DAGs and pages made from the model, with nothing compiled."""

from leoflow_artifact.model import Dag, Schedule, Task
from leoflow_compiler.tools.diff.compare import compare
from leoflow_compiler.tools.diff.profiles import Compared
from leoflow_compiler.tools.diff.sides import Side
from leoflow_compiler.tools.page.diff_page import diff_page
from leoflow_compiler.tools.page.document import render


def task(task_id, *parents, **fields):
    """Its group is what its id has before the last dot."""
    fields = {"group": task_id.rpartition(".")[0] or None, "args": {"bash_command": task_id}, **fields}
    return Task(task_id, "bash", "operators.BashOperator", depends_on=parents, **fields)


def dag(dag_id, tasks, **fields):
    return Dag(dag_id, "dags.py", Schedule("none"), tasks=tuple(tasks), **fields)


def diff_html(old_dags, new_dags):
    old, new = (Side({one.dag_id: one for one in dags}) for dags in (old_dags, new_dags))
    diff = compare(old, new)
    return render(diff_page(diff, [Compared(old, new, diff)]))
