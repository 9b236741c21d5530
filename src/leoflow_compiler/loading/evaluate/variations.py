"""Loads a file again for each way that what can't be known may turn out, and reports what then differs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from leoflow_artifact.model import Dag, Task
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.core.diagnostics import Diagnostic
from leoflow_compiler.loading.code.digests import digest_of
from leoflow_compiler.loading.evaluate.load import DoubtfulLine, Loaded, Variation
from leoflow_compiler.loading.outcome import Evaluation
from leoflow_shim.core.places import Line
from leoflow_shim.symbolic.ordering import REVERSED

Load = Callable[[Variation], Loaded]
# Past this many loads, the lines that are left are assumed not to raise, with the warning.
_MOST_LOADS = 32
_MOST_ROTATIONS = 8
_SMALL_FILE_INPUTS = 40


def in_every_variation(load: Load) -> Evaluation:
    first = load(Variation())
    evaluation = first.evaluation
    if first.unordered and evaluation.dags and (other := _differing_by_order(first, load)):
        # A load that was cut short says nothing of the order.
        if any(found.rule in ("limit-exceeded", "worker-died") for found in other.diagnostics):
            return other
        evaluation = replace(evaluation, order_dependent=first.unordered)
    if first.doubts and not _has_errors(evaluation):
        evaluation = _Branches(evaluation, load).explore(first)
    return evaluation


def _has_errors(evaluation: Evaluation) -> bool:
    return any(found.severity == "error" for found in evaluation.diagnostics)


def _dags(evaluation: Evaluation) -> list[Dag]:
    return [built.dag for built in evaluation.dags]


def _differing_by_order(first: Loaded, load: Load) -> Evaluation | None:
    """Reversing moves every pair, and a rotation every position. A small file can afford more rotations."""
    is_small = len(first.evaluation.inputs) <= _SMALL_FILE_INPUTS
    expected = list(map(_comparable, _dags(first.evaluation)))
    rotations = range(1, min(first.longest_order, _MOST_ROTATIONS if is_small else 2))
    for arrangement in [REVERSED, *rotations] if first.longest_order > 2 else [REVERSED]:
        other = load(Variation(arrangement)).evaluation
        if list(map(_comparable, _dags(other))) != expected:
            return other
    return None


def _comparable(dag: Dag) -> Dag:
    """A class often makes its `template_fields` from a set, and their order has no effect."""
    tasks = []
    for task in dag.tasks:
        attributes: Any = task.subclass.get("attributes", {})
        if "template_fields" in attributes:
            attributes = {**attributes, "template_fields": _sorted_items(attributes["template_fields"])}
            task = replace(task, subclass={**task.subclass, "attributes": attributes})
        tasks.append(task)
    return replace(dag, tasks=tuple(tasks)).without_fingerprints()


def _sorted_items(encoded: Any) -> Any:
    if tag_of(encoded) == "$tuple":
        encoded = encoded["$tuple"]
    return sorted(encoded, key=repr) if isinstance(encoded, list) else encoded


class _Branches:
    """Tries each handler of each line that may raise, and then the lines that are reached after it."""

    def __init__(self, evaluation: Evaluation, load: Load) -> None:
        self._evaluation, self._load = evaluation, load
        self._dags = _dags(evaluation)
        self._inputs = set(evaluation.inputs)
        self._loads = 0
        # Lines that are assumed not to raise.
        self._assumed: set[Line] = set()

    def explore(self, first: Loaded) -> Evaluation:
        # Lines under the same handlers are one doubt to the author.
        assumed: dict[tuple[Line, ...], DoubtfulLine] = {}
        # From the last, so that a line isn't blamed for what a later one does by itself.
        for at, doubt in reversed(list(enumerate(first.doubts))):
            if doubt.handlers in assumed or self._matters(doubt, {}, first.doubts[:at]):
                assumed[doubt.handlers] = doubt
                self._assumed.add(doubt.line)
        dags = []
        for built, dag in zip(self._evaluation.dags, self._dags, strict=True):
            dags.append(replace(built, dag=_assuming(dag, [doubt.name for doubt in assumed.values()])))
        return replace(
            self._evaluation,
            dags=tuple(dags),
            diagnostics=(*self._evaluation.diagnostics, *map(_warning, assumed.values())),
            inputs=tuple(sorted(self._inputs)),
        )

    def _matters(
        self, doubt: DoubtfulLine, raising: Mapping[Line, Line], earlier: tuple[DoubtfulLine, ...]
    ) -> bool:
        """Whether its raising, alone or with later lines, gives DAGs of another shape."""
        for handler in doubt.handlers:
            self._loads += 1
            if self._loads > _MOST_LOADS:
                return True
            supposed = {**raising, doubt.line: handler}
            other = self._load(Variation(raising=supposed))
            self._inputs.update(other.evaluation.inputs)
            if other.gave_up:
                continue
            if _has_errors(other.evaluation) or not self._merge(_dags(other.evaluation), doubt.name):
                return True
            decided = {one.line for one in (*earlier, doubt)} | supposed.keys()
            for at, later in enumerate(other.doubts):
                is_new = later.line not in decided and later.line not in self._assumed
                if is_new and self._matters(later, supposed, other.doubts[:at]):
                    return True
        return False

    def _merge(self, others: list[Dag], name: str) -> bool:
        """Arguments that differ become run-time values. False if anything else does."""
        if list(map(_shape, others)) != list(map(_shape, self._dags)):
            return False
        self._dags = [_merged(dag, other, name) for dag, other in zip(self._dags, others, strict=True)]
        return True


def _shape(dag: Dag) -> Dag:
    tasks = []
    for task in dag.tasks:
        tasks.append(replace(task, args={}, attributes={}, templated_fields=(), from_source=True))
    return replace(dag, tasks=tuple(tasks), description=None, tags=[]).without_fingerprints()


def _merged(dag: Dag, other: Dag, name: str) -> Dag:
    tasks: list[Task] = []
    for task, twin in zip(dag.tasks, other.tasks, strict=True):
        args = _either_of_each(task.args, twin.args, name)
        attributes = _either_of_each(task.attributes, twin.attributes, name)
        templated = tuple(sorted({*task.templated_fields, *twin.templated_fields}))
        fingerprint = _of_both(task.fingerprint, twin.fingerprint)
        tasks.append(
            replace(
                task, args=args, attributes=attributes, templated_fields=templated, fingerprint=fingerprint
            )
        )
    description, tags = _either(dag.description, other.description, name), _either(dag.tags, other.tags, name)
    fingerprints = {}
    for key in sorted({*dag.fingerprints, *other.fingerprints}):
        fingerprints[key] = str(_of_both(dag.fingerprints.get(key), other.fingerprints.get(key)))
    return replace(dag, tasks=tuple(tasks), description=description, tags=tags, fingerprints=fingerprints)


def _of_both(ours: str | None, theirs: str | None) -> str | None:
    return ours if ours == theirs else digest_of(str(ours), str(theirs))


def _either_of_each(ours: Mapping[str, Json], theirs: Mapping[str, Json], name: str) -> dict[str, Json]:
    return {key: _either(ours.get(key), theirs.get(key), name) for key in sorted({*ours, *theirs})}


def _either(ours: Json, theirs: Json, name: str) -> Json:
    if ours == theirs:
        return ours
    are_plain_dicts = all(isinstance(one, dict) and tag_of(one) is None for one in (ours, theirs))
    if are_plain_dicts and list(ours) == list(theirs):
        return {key: _either(ours[key], theirs[key], name) for key in ours}
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        return [_either(one, other, name) for one, other in zip(ours, theirs, strict=True)]
    alternative = f", or {_text(theirs)} if {name} raises"
    if tag_of(ours) == "$runtime" and f", or {_text(theirs)} if " in _text(ours):
        return ours
    return {"$runtime": _text(ours) + alternative}


def _text(value: Any) -> str:
    return str(value["$runtime"]) if tag_of(value) == "$runtime" else repr(value)


def _assuming(dag: Dag, names: list[str]) -> Dag:
    if not names:
        return dag
    calls = {**dict.fromkeys(names), **dag.assumes.get("calls", {})}
    return replace(dag, assumes=dict(sorted({**dag.assumes, "calls": dict(sorted(calls.items()))}.items())))


def _warning(doubt: DoubtfulLine) -> Diagnostic:
    return Diagnostic(
        "assumed-call",
        "warning",
        f"the DAG's shape depends on whether `{doubt.name}` raises; it was compiled as if it does not",
        "build the same graph in both branches, or let the exception fail the file",
        doubt.span,
        cause=f"`{doubt.name}`",
    )
