"""The stored form of a module: what each of its top-level names is."""

from __future__ import annotations

import contextlib
from collections import defaultdict

from leoflow_compiler.catalog.literals import encode
from leoflow_compiler.catalog.storage import Record
from leoflow_compiler.tools.catalog_builder.classes import Ancestor
from leoflow_compiler.tools.catalog_builder.keywords import keywords_of
from leoflow_compiler.tools.catalog_builder.objects import (
    Class,
    ForeignName,
    Function,
    Module,
    Raised,
    Unknown,
    literal,
)
from leoflow_compiler.tools.catalog_builder.program import Located, Program
from leoflow_compiler.tools.catalog_builder.syntax import assigned_names, strings_in

# No module has this name, so asking for it shows where a `__getattr__` sends names that it doesn't list.
_PROBE = "no_such_name_anywhere"


def module_record(program: Program, module: str, submodules: list[str]) -> Record:
    names: Record = {}
    imports = defaultdict(list)
    modules, successors = {}, {}
    for name, found in top_level(program, module).items():
        home, _, original = found.path.rpartition(".")
        if isinstance(found.value, Module) or not home:
            modules[name] = found.path
        elif found.path == f"{module}.{name}":
            names[name] = _definition(program, found.value)
        else:
            imports[home].append(name if name == original else f"{name}={original}")
        if found.successor:
            successors[name] = found.successor
    record = {
        "submodules": submodules,
        "names": names,
        "imports": {home: " ".join(items) for home, items in sorted(imports.items())},
        "modules": modules,
        "successors": successors,
        "successor": program.deprecations.module_successor(module),
        "forwards": _forwarded_to(program, module),
    }
    return {key: value for key, value in record.items() if value}


def top_level(program: Program, module: str) -> dict[str, Located]:
    found = {}
    for name in sorted({*program.scope(module).names, *_dynamic_candidates(program, module)}):
        with contextlib.suppress(Raised):
            located = program.locate(module, name)
            if located.value != Module(f"{module}.{name}") and located.path != "__future__.annotations":
                found[name] = located
    return found


def _dynamic_candidates(program: Program, module: str) -> set[str]:
    """Every name that the module's `__getattr__` or deprecation table might answer to."""
    scope = program.scope(module)
    hook = scope.names.get("__getattr__")
    candidates = set(program.deprecations.targets.get(module, ()))
    if not candidates and not isinstance(hook, Function):
        return set()
    if isinstance(hook, Function):
        candidates.update(strings_in(hook.node))
        for table in (*scope.names.values(), *hook.scope.names.values()):
            if isinstance(table, dict | set | frozenset | list | tuple):
                candidates.update(key for key in table if isinstance(key, str))
    program.misses.clear()
    with contextlib.suppress(Raised):
        program.locate(module, _PROBE)
    for source in set(program.misses) - {module}:
        candidates.update(program.scope(source).names)
        candidates.update(child.removeprefix(f"{source}.") for child in program.modules)
        if source not in program.deprecations.targets:
            candidates.update(_dynamic_candidates(program, source))
    return {name for name in candidates if name.isidentifier()}


def _forwarded_to(program: Program, module: str) -> str | None:
    with contextlib.suppress(Raised):
        found = program.locate(module, _PROBE)
        if isinstance(found.value, ForeignName):
            return found.path.rpartition(".")[0]
    return None


def _definition(program: Program, value: object) -> object:
    if isinstance(value, Function):
        return "function"
    if isinstance(value, Class):
        return _class_entry(program, value)
    # An empty collection is there to be filled, perhaps by another module.
    if isinstance(value, list | dict | set) and not value:
        return "value"
    try:
        return {"constant": encode(literal(value))}
    except Unknown:
        return "value"


def _class_entry(program: Program, cls: Class) -> Record:
    classes = program.classes
    literals = _literals(program, cls)
    unreadable = classes.own(cls).keys() - literals.keys()
    kind = classes.kind(cls)
    assigned = {name for name in assigned_names(cls.node.body) if not name.startswith("_")}
    entry = {
        # An enum with a member left out would deny that the member exists.
        "kind": "class" if kind == "enum" and assigned - literals.keys() else kind,
        "bases": classes.paths(cls)[1:],
        "literals": literals,
        "keywords": " ".join(keywords_of(program, cls)),
        "hides": sorted(
            {name for base in classes.mro(cls)[1:] for name in _literals(program, base, unreadable)}
        ),
    }
    return {key: value for key, value in entry.items() if value}


def _literals(program: Program, cls: Ancestor, among: set[str] | None = None) -> Record:
    members = program.classes.members(cls)
    is_operator = program.classes.kind(cls) == "operator"
    literals = {}
    for name, value in (
        {n: member.value for n, member in members.items()} or program.classes.own(cls)
    ).items():
        # An operator's templates are among its facts.
        skipped = name.startswith("_") or (
            is_operator and name.startswith(("template_fields", "template_ext"))
        )
        if not skipped and (among is None or name in among):
            with contextlib.suppress(Unknown, Raised):
                literals[name] = encode(literal(program.force(value)))
    return literals
