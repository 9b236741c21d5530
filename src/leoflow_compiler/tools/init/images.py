"""What a Dockerfile tells of the Airflow image that it builds."""

from __future__ import annotations

import io
import re
from string import Template
from typing import Any, NamedTuple

_AIRFLOW_IMAGE = re.compile(r"(?:^|/)(?:apache|bitnami\w*)/airflow:(?:slim-)?(?:(\d)\b)?")
_ASTRO_IMAGE = re.compile(r"(?:astro-runtime|astrocrpublic\.azurecr\.io/runtime):(\d+\.\d+)(-\d)?")
_PYTHON_IN_TAG = re.compile(r"(?:-python-?|(?:^|/)python:)(3\.\d+)")
_INSTALLED_AIRFLOW = re.compile(r"apache[-_]airflow(?:\[[^]]*\])?\s*[=~]=\s*(\d)\.")
_INSTALLED_PROVIDER = re.compile(r"apache-airflow-providers-[\w-]+(?:\[[\w,.-]*\])?[=~]=\d[\w.]*\*?")
_REQUIREMENT_FILE = re.compile(r"""\s(?:-r\s*|--requirement[\s=]+)["']?([^\s"';&]+\.(?:txt|in))\b""")


class Image(NamedTuple):
    # The major version.
    airflow: int | None
    python: str | None
    # The pins that it installs by name.
    providers: tuple[str, ...]
    # The files that it installs with `-r`, by their paths in the image.
    requirement_files: tuple[str, ...] = ()
    home: str | None = None


def airflow_image(dockerfile: str) -> Image | None:
    """None for the image of something else."""
    from dockerfile_parse import DockerfileParser

    parser = DockerfileParser(fileobj=io.BytesIO(dockerfile.encode()))
    try:
        bases, commands = parser.parent_images, _commands(parser)
        home = parser.envs.get("AIRFLOW_HOME")
    except ValueError:
        return None
    installed = _INSTALLED_AIRFLOW.search(commands)
    airflow = int(installed[1]) if installed else None
    providers = tuple(_INSTALLED_PROVIDER.findall(commands))
    image = Image(airflow, None, providers, tuple(_REQUIREMENT_FILE.findall(commands)), home)
    for base in reversed(bases):
        if official := _AIRFLOW_IMAGE.search(base):
            if airflow is None and official[1]:
                airflow = int(official[1])
            if "bitnami" not in base:
                home = home or "/opt/airflow"
            return image._replace(airflow=airflow, python=_python_of(base), home=home)
        if astro := _ASTRO_IMAGE.search(base):
            # Astro Runtime's tags were 4.0.0 to 13.x for Airflow 2, and start again as 3.0-1.
            airflow = 3 if astro[2] else 2
            return image._replace(airflow=airflow, python=_python_of(base), home=home or "/usr/local/airflow")
    if bases and (installed or "AIRFLOW_HOME" in dockerfile):
        return image._replace(python=_python_of(bases[-1]))
    return None


def _python_of(base: str) -> str | None:
    found = _PYTHON_IN_TAG.search(base)
    return found[1] if found else None


def _commands(parser: Any) -> str:
    """Those of RUN, with the defaults of ARG and ENV filled in."""
    values: dict[str, str] = {}
    commands = []
    for step, context in zip(parser.structure, parser.context_structure, strict=True):
        values |= {name: text for name, text in (context.args | context.envs).items() if text}
        if step["instruction"] == "RUN":
            commands.append(Template(step["value"]).safe_substitute(values))
    return "\n".join(commands)
