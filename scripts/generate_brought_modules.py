"""Prints, for each distribution in this Python's environment, its top-level modules and what it requires.

`make environment-facts` runs it in each Airflow environment of the tests.
"""

import importlib.metadata
import json

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

# Some wheels ship these by accident, and a project's own folders have such names.
STRAYS = {"tests", "test", "docs", "doc", "examples", "samples", "scripts", "benchmarks", "utils", "airflow"}


def modules_of(distribution):
    sources = [file for file in distribution.files or () if file.suffix in (".py", ".so")]
    names = {file.parts[0].partition(".")[0] for file in sources}
    return sorted(name for name in names - STRAYS if name.isidentifier())


def requirements_of(distribution, extra):
    names = set()
    for line in distribution.requires or ():
        requirement = Requirement(line)
        if requirement.marker is None or requirement.marker.evaluate({"extra": extra}):
            name = canonicalize_name(requirement.name)
            names.add(name)
            names.update(f"{name}[{canonicalize_name(one)}]" for one in requirement.extras)
    return sorted(names)


def main():
    installed = {canonicalize_name(one.name): one for one in importlib.metadata.distributions()}
    entries = {}
    pending = list(installed)
    while pending:
        key = pending.pop()
        name, _, extra = key.removesuffix("]").partition("[")
        if key not in entries and name in installed:
            requires = requirements_of(installed[name], extra)
            entries[key] = {"modules": modules_of(installed[name]), "requires": requires}
            pending += requires
    lines = [f"{json.dumps(key)}: {json.dumps(entries[key])}" for key in sorted(entries)]
    print("{\n" + ",\n".join(lines) + "\n}")


if __name__ == "__main__":
    main()
