"""`with` blocks on setup and teardown tasks, which wire the tasks made inside them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from leoflow_shim.api.wiring import cross_downstream
from leoflow_shim.core.session import session


@dataclass
class _Register:
    """The setups or teardowns in force, with those of the enclosing blocks beneath."""

    are_setups: bool
    tasks: tuple[Any, ...] = ()
    outer: list[tuple[Any, ...]] = field(default_factory=list)

    def push(self, tasks: Iterable[Any]) -> None:
        tasks = tuple(tasks)
        if self.tasks and self.tasks != tasks:
            self.outer.append(self.tasks)
        self.tasks = tasks

    def pop(self) -> tuple[Any, ...]:
        inner, self.tasks = self.tasks, self.outer.pop() if self.outer else ()
        self.surround(inner)
        return inner

    def surround(self, others: Iterable[Any]) -> None:
        if others := list(others):
            cross_downstream(*((self.tasks, others) if self.are_setups else (others, self.tasks)))


def _partners(task: Any, *, setups: bool) -> list[Any]:
    """The nearest setups of a teardown, or teardowns of a setup, searching outwards along any edge."""
    layer = task.get_direct_relatives(upstream=setups)
    seen: set[frozenset[Any]] = set()
    while layer:
        if found := [other for other in layer if (other.is_setup if setups else other.is_teardown)]:
            return found
        if frozenset(layer) in seen:
            session.fail(
                RecursionError,
                "invalid-wiring",
                f"Airflow searches without end for the partner of `{task.task_id}`",
                "wire the setup to its teardown before the `with` block",
            )
        seen.add(frozenset(layer))
        neighbours = (near for other in layer for near in other.downstream_list + other.upstream_list)
        layer = [near for near in dict.fromkeys(neighbours) if near is not task]
    return []


class SetupTeardownScope:
    def __init__(self) -> None:
        self.active = False
        # Those that a block was opened on, and the partners found for them.
        self._setups, self._their_teardowns = _Register(True), _Register(False)
        self._teardowns, self._their_setups = _Register(False), _Register(True)
        self._members: dict[tuple[Any, ...], list[Any]] = {}

    def enter(self, tasks: list[Any]) -> SetupTeardownScope:
        if not all(task.is_setup for task in tasks) and not all(task.is_teardown for task in tasks):
            message = "only setup tasks, or only teardown tasks, can open a `with` block"
            session.fail(
                RuntimeError, "invalid-wiring", message, "mark them with `as_setup` or `as_teardown`"
            )
        if tasks[0].is_setup:
            self._setups.push(tasks)
            self._their_teardowns.push(_partners(tasks[0], setups=False))
        else:
            self._teardowns.push(tasks)
            self._their_setups.push(_partners(tasks[0], setups=True))
        self.active = True
        return self

    def add_task(self, task: Any) -> None:
        task = getattr(task, "operator", task) if not hasattr(task, "task_id") else task
        for register in (self._setups, self._teardowns):
            if register.tasks:
                self._members.setdefault(register.tasks, []).append(task)

    def exit(self) -> None:
        self._wire(self._setups, self._their_teardowns, self._teardowns)
        self._wire(self._teardowns, self._their_setups, self._setups)
        for register in (self._setups, self._teardowns):
            self._members.pop(register.pop(), None)
        self._their_teardowns.pop()
        self._their_setups.pop()
        self.active = False

    def _wire(self, opened: _Register, partners: _Register, opposite: _Register) -> None:
        work = [
            task for task in self._members.get(opened.tasks, ()) if not task.is_setup and not task.is_teardown
        ]
        if not work:
            return

        def ends(first: bool) -> list[Any]:
            loose = [task for task in work if not task.get_direct_relative_ids(upstream=first)]
            return loose or [work[0 if first else -1]]

        opened.surround(ends(opened.are_setups))
        partners.surround(opposite.tasks or ends(partners.are_setups))


setup_teardown_scope = SetupTeardownScope()


class ContextWrapper(list[Any]):
    def __enter__(self) -> SetupTeardownScope:
        return setup_teardown_scope.enter([task for item in self for task in item.roots])

    def __exit__(self, *raised: object) -> None:
        setup_teardown_scope.exit()
