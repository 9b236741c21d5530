"""Reports the arguments that a provider's constructor would refuse, by the catalog's facts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from leoflow_shim.api.assets import Asset
from leoflow_shim.api.names import other_version
from leoflow_shim.api.operator import BaseOperator
from leoflow_shim.api.xcom import XComArg
from leoflow_shim.conditions.evaluation import Evaluation
from leoflow_shim.conditions.explanation import Explanation
from leoflow_shim.core.exceptions import exception_at
from leoflow_shim.core.facts import OperatorFacts, Refusal
from leoflow_shim.core.session import session
from leoflow_shim.core.suggest import did_you_mean


def check_arguments(task: BaseOperator, facts: OperatorFacts, arguments: Mapping[str, Any]) -> None:
    """Reports the first refusal that is known to hold, as the constructor stops at the first."""
    if not facts.refusals or not session.loading or _overrides(task, facts):
        return
    # A missing argument has been reported, and None stands in for it.
    if task._leo.needs_source and any(
        one.required and arguments[name] is None for name, one in facts.parameters.items()
    ):
        return
    evaluation = Evaluation(arguments, arguments["default_args"], XComArg, Asset)
    for refusal in facts.refusals:
        if evaluation.holds(refusal.when):
            _report(task, refusal, evaluation)
            return


def _is_of_airflow3(path: str) -> bool:
    return session.airflow_version == 2 and path.startswith("airflow.providers.") and not other_version(path)


def _overrides(task: BaseOperator, facts: OperatorFacts) -> bool:
    """Whether the project's subclass replaces something that the conditions rest on."""
    names = set(vars(task))
    for kind in type(task).__mro__:
        if "_leo_path" not in vars(kind) and kind not in BaseOperator.__mro__:
            names.update(vars(kind))
    return not names.isdisjoint(facts.consults)


def _report(task: BaseOperator, refusal: Refusal, evaluation: Evaluation) -> None:
    raised = _exception(refusal, evaluation)
    explanation = Explanation(evaluation, refusal.when)
    kind = type(task)
    message = f"{kind._leo_name()} refuses its arguments: {explanation.text}"
    given = [name for name in explanation.arguments if name in task._leo.given]
    help = (
        explanation.help or f"`leoflow catalog show {kind._leo_path.rpartition('.')[2]}` lists what it takes"
    )
    with session.pointing_at(task._leo_place):
        kind._leo_complain(raised, "invalid-argument", message, help, given[-1] if given else None)


def _exception(refusal: Refusal, evaluation: Evaluation) -> type[Exception]:
    if not refusal.exception:
        return type(evaluation.error) if type(evaluation.error).__module__ == "builtins" else ValueError  # type: ignore[return-value]
    if refusal.exception.startswith("Airflow"):
        return exception_at(f"airflow.exceptions.{refusal.exception}")
    return exception_at(refusal.exception)


def check_keywords(path: str, keywords: Mapping[str, Any]) -> None:
    """For a call of a name that isn't imported, which may be a hook or a notifier."""
    accepted = session.catalog.keywords(path) if keywords else None
    if accepted is None:
        return
    for name in keywords:
        if name in accepted:
            continue
        message = f"{path.rpartition('.')[2]} has no argument `{name}`"
        help = did_you_mean(name, accepted, "remove it", in_code=True)
        if doubt := other_version(path):
            session.warn("unknown-argument", f"{message}; {doubt}", help, argument=name)
        elif not _is_of_airflow3(path):
            session.reject(TypeError, "unknown-argument", message, help, argument=name)
