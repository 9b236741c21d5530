"""What the generators of program parts have in common."""

import textwrap
from string import Template
from typing import NamedTuple


class Piece(NamedTuple):
    """Code for a DAG file.

    It leaves text that is fit for an id in `v`. With `in_dag` it works on the DAG instead: it stands in the
    block of `dag`, after the tasks `start` and `end`. `loaded` is the text of the file that `$loaded` names.
    """

    kind: str
    code: str
    in_dag: bool = False
    loaded: str = ""


def fill(template, **parts):
    """Replaces each `$name`. Further lines of a part get the indentation of the line that it lands in."""
    lines = []
    for line in template.split("\n"):
        margin = " " * (len(line) - len(line.lstrip()))
        indented = {name: part.replace("\n", "\n" + margin) for name, part in parts.items()}
        lines.append(Template(line).safe_substitute(indented))
    return "\n".join(lines)


def table(text):
    """One entry to a line, in which `\\n` stands for a line break."""
    return [line.replace("\\n", "\n") for line in textwrap.dedent(text).strip().split("\n")]


def rows(text):
    """A table whose cells are separated by ` ::: `."""
    return [line.split(" ::: ") for line in table(text)]


# Ways to make a call whose result isn't needed.
CALLS = table(r"""
    $call
    _ = $call
    kept = [$call, 1]
    def do():\n    return $call\ndo()
    [$call for _ in range(1)]
    (result := $call)
    logging.getLogger("dags").debug("%s", $call)
    try:\n    $call\nfinally:\n    pass
""")
