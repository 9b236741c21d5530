"""What a parsed template looks up and includes, and under which conditions."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from jinja2 import nodes

# `("params", "size")` for `params.size` and for `params["size"]`.
Path = tuple[str, ...]

DEFAULTING = ("default", "d", "defined", "undefined")


class Setting(NamedTuple):
    """Where in a template something stands."""

    # What the conditions around it look at.
    conditions: frozenset[Path] = frozenset()
    macro: str | None = None
    block: str | None = None
    # In a sum or a difference, or among a call's arguments.
    computing: bool = False


class Lookup(NamedTuple):
    """A name with the members that are taken from it, as far as those are written out."""

    path: Path
    line: int
    setting: Setting = Setting()
    # The last step may be undefined: it is given a default, or tested with `is defined`.
    optional: bool = False
    # The last step is a condition, so None will do.
    tested: bool = False
    called: bool = False


class Inclusion(NamedTuple):
    # Jinja takes the first that exists. Empty if the name is computed.
    names: tuple[str, ...]
    line: int
    setting: Setting
    # With `ignore missing`.
    optional: bool


class UseFinder:
    """Walks one template."""

    def __init__(self, tree: nodes.Template, optional_names: frozenset[str]) -> None:
        self.lookups: list[Lookup] = []
        self.inclusions: list[Inclusion] = []
        self._optional_names = optional_names
        self._visit(tree, Setting())

    def _visit(
        self,
        node: nodes.Node,
        setting: Setting,
        *,
        optional: bool = False,
        tested: bool = False,
        called: bool = False,
    ) -> None:
        from jinja2 import nodes

        if path := _path_of(node):
            self.lookups.append(Lookup(path, node.lineno, setting, optional, tested, called))
            return
        # The children that need more than a plain visit.
        done: list[nodes.Node] = []
        match node:
            case nodes.If():
                for branch in (node, *node.elif_):
                    setting = self._condition(branch.test, setting)
                    for statement in branch.body:
                        self._visit(statement, setting)
                done = [node.test, *node.body, *node.elif_]
            case nodes.CondExpr(test=first) | nodes.And(left=first) | nodes.Or(left=first):
                setting = self._condition(first, setting)
                done = [first]
            case nodes.Filter(node=nodes.Node() as first) | nodes.Test(node=first) if node.name in DEFAULTING:
                setting = self._condition(first, setting, optional=True)
                done = [first]
            case nodes.Assign(target=nodes.Name(name=name)) if name in self._optional_names:
                self._visit(node.node, setting, optional=True)
                done = [node.node]
            case nodes.Call():
                self._visit(node.node, setting, called=True)
                done = [node.node]
                if _path_of(node.node) != ("macros", "ds_format"):
                    setting = setting._replace(computing=True)
            case nodes.Add() | nodes.Sub():
                setting = setting._replace(computing=True)
            case nodes.For():
                self._visit(node.iter, setting)
                done = [node.iter]
                if node.test:
                    setting = self._condition(node.test, setting)
                    done.append(node.test)
            case nodes.Macro():
                setting = setting._replace(macro=node.name)
            case nodes.Block():
                setting = setting._replace(block=node.name)
            case nodes.Include() | nodes.Import() | nodes.FromImport() | nodes.Extends():
                may_lack = isinstance(node, nodes.Include) and node.ignore_missing
                self.inclusions.append(Inclusion(_names(node.template), node.lineno, setting, may_lack))
        visited = set(map(id, done))
        tested = tested and isinstance(node, nodes.Not | nodes.Test | nodes.And | nodes.Or | nodes.Compare)
        for child in node.iter_child_nodes():
            if id(child) not in visited:
                self._visit(child, setting, tested=tested)

    def _condition(self, test: nodes.Node, setting: Setting, *, optional: bool = False) -> Setting:
        """Visits a condition, and gives the setting of what depends on it."""
        start = len(self.lookups)
        self._visit(test, setting, optional=optional, tested=True)
        looked_at = {lookup.path for lookup in self.lookups[start:]}
        return setting._replace(conditions=setting.conditions | looked_at | _keys_asked_for(test))


def _path_of(node: nodes.Node) -> Path:
    from jinja2 import nodes

    match node:
        case nodes.Name(ctx="load"):
            return (node.name,)
        case nodes.Getattr(attr=member) | nodes.Getitem(arg=nodes.Const(value=str(member))):
            if owner := _path_of(node.node):
                return (*owner, member)
    return ()


def _keys_asked_for(test: nodes.Node) -> set[Path]:
    """`params.size`, for `"size" in params` and `params.get("size")`."""
    from jinja2 import nodes

    keys = set()
    for node in (test, *test.find_all((nodes.Compare, nodes.Call))):
        match node:
            case nodes.Compare(expr=nodes.Const(value=str(key)), ops=[nodes.Operand(expr=owner)]):
                if isinstance(owner, nodes.Call):
                    keys.add((*_path_of(owner.node)[:-1], key))
                else:
                    keys.add((*_path_of(owner), key))
            case nodes.Call(node=nodes.Getattr(node=owner, attr="get"), args=[nodes.Const(value=key), *_]):
                keys.add((*_path_of(owner), str(key)))
    return keys


def _names(written: nodes.Node) -> tuple[str, ...]:
    from jinja2 import nodes

    items = written.items if isinstance(written, nodes.List | nodes.Tuple) else [written]
    names = []
    for item in items:
        if not isinstance(item, nodes.Const) or not isinstance(item.value, str):
            return ()
        names.append(item.value)
    return tuple(names)
