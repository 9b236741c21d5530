"""The files that may run together, on any path and whether or not a compile loaded them."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from leoflow_compiler.tools.fix.tree import FUNCTIONS, Tree


@dataclass(eq=False)
class Family:
    """A file, those that import it, and all that these import."""

    own: Tree
    trees: list[Tree]
    # Each variable's one value, or None if it has none. Every call may ask, so the answer is kept.
    definitions: dict[tuple[Tree, str], tuple[Tree, ast.expr] | None] = field(default_factory=dict)

    def binders(self, name: str) -> list[ast.AST]:
        """What gives this name a value in any of the files, other than an import."""
        found = [binder for tree in self.trees for binder in tree.binders[name]]
        return [binder for binder in found if not isinstance(binder, ast.alias)]

    def has_function(self, name: str) -> bool:
        """Constructors aside: `super().__init__` may be Airflow's."""
        return name != "__init__" and any(isinstance(binder, FUNCTIONS) for binder in self.binders(name))

    def has_string(self, text: str) -> bool:
        return any(text in tree.strings for tree in self.trees)

    def supplies(self, name: str) -> bool:
        """Whether code gives a value under this name: as a keyword, or as a key."""
        return any(name in tree.supplied for tree in self.trees)

    def may_be_macro(self, name: str) -> bool:
        """Whether some DAG may give its templates a value of its own under this name."""
        has_macros = self.supplies("user_defined_macros") or self.has_string("user_defined_macros")
        return has_macros and self.supplies(name)

    def may_hand_over(self, function: str) -> bool:
        """Whether a function may get the context: it is decorated, passed around, or called with `**`."""
        for tree in self.trees:
            for binder in tree.binders[function]:
                if isinstance(binder, FUNCTIONS) and binder.decorator_list:
                    return True
            if any(alias.name == function and alias.asname for alias in tree.all(ast.alias)):
                return True
            for mention in (*tree.reads[function], *tree.attributes[function]):
                call = tree.parents[mention]
                if not isinstance(call, ast.Call) or call.func is not mention:
                    return True
                if function != "__init__" and any(keyword.arg is None for keyword in call.keywords):
                    return True
        return False

    def defines_attribute(self, name: str) -> bool:
        """Whether an object of the project's own may have it."""
        for tree in self.trees:
            for attribute in tree.attributes[name]:
                if isinstance(attribute.ctx, ast.Store):
                    return True
            for binder in tree.binders[name]:
                statement = tree.parents[binder] if isinstance(binder, ast.Name) else binder
                if isinstance(tree.parents[statement], ast.ClassDef):
                    return True
        return False

    def sets_attribute(self, name: str) -> bool:
        """Whether code sets it on an object other than `self`."""
        for tree in self.trees:
            for node in tree.attributes[name]:
                if isinstance(node.ctx, ast.Store) and ast.unparse(node.value) != "self":
                    return True
        return False


class Families:
    """`loads` are the files that each DAG file was seen to load, which covers imports by a computed name."""

    def __init__(self, trees: Mapping[str, Tree], loads: Mapping[str, set[str]]) -> None:
        self._trees = trees
        by_module = defaultdict(set)
        for path, tree in trees.items():
            by_module[tree.module_name].add(path)
        self._imports: dict[str, set[str]] = {}
        self._importers: dict[str, set[str]] = {path: set() for path in trees}
        for path, tree in trees.items():
            self._imports[path] = loads.get(path, set()) & trees.keys()
            for name in tree.imported:
                self._imports[path] |= by_module[name]
            for imported in self._imports[path]:
                self._importers[imported].add(path)

    def of(self, path: str) -> Family:
        paths = self.imported_by(_reachable([path], self._importers))
        return Family(self._trees[path], [self._trees[one] for one in sorted(paths)])

    def imported_by(self, paths: Iterable[str]) -> set[str]:
        """With these files themselves."""
        return _reachable(paths, self._imports)


def _reachable(starts: Iterable[str], edges: Mapping[str, set[str]]) -> set[str]:
    found = set(starts)
    waiting = list(found)
    while waiting:
        new = edges[waiting.pop()] - found
        found |= new
        waiting += new
    return found
