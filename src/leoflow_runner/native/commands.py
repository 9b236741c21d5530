"""Whether a command may start a program that only Airflow's environment has."""

from __future__ import annotations

import re
import sys

from leoflow_runner.native import NeedsAirflow

STARTS_A_PROGRAM = re.compile(r"^subprocess\.|^run$|\b(system|[Pp]open|check_call|check_output)$")
_BEFORE_A_COMMAND = "if|elif|then|else|while|until|do|exec|time|timeout|xargs|env|nice|nohup|command"
_PROGRAMS = re.compile(
    rf"(?:^|[;&|(`{{!]|\b(?:{_BEFORE_A_COMMAND})\s|-c\s+['\"])\s*(?:(?:\w+=|-|\d)\S*\s+)*"
    r"(airflow|python[\d.]*|pip[\d.]*)(?:\s|$)",
    re.MULTILINE,
)
_IMPORTS = re.compile(r"\b(?:from|import) +([\w.]+(?: *, *[\w.]+)*)(?: +import +\S+)?")
_ASKS_ABOUT_ITS_ENVIRONMENT = re.compile(r"\b(__import__|importlib|pkgutil|runpy|site|prefix|executable)\b")


def is_plain_one_liner(code: str) -> bool:
    """Any Python does for one that imports nothing but the standard library."""
    for names in _IMPORTS.findall(code):
        for name in re.findall(r"[\w.]+", names):
            if name.partition(".")[0] not in sys.stdlib_module_names:
                return False
    return not _ASKS_ABOUT_ITS_ENVIRONMENT.search(code)


def check_command(command: str) -> None:
    for found in _PROGRAMS.finditer(command):
        if not command.startswith("-c", found.end()) or not is_plain_one_liner(command):
            raise NeedsAirflow(f"its command may need the `{found[1]}` of Airflow's environment")
