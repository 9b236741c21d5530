"""What the scheduler hands to each run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from leoflow_runner.core.database import Database
from leoflow_runner.core.records import (
    Instance,
    Run,
)
from leoflow_runner.core.settings import Observer, ProjectSettings
from leoflow_runner.engines.launcher import Launcher
from leoflow_runner.process.channel import Message
from leoflow_runner.process.host import Later
from leoflow_runner.process.loop import Loop
from leoflow_runner.scheduler.slots import Pools
from leoflow_runner.scheduler.terminal import Terminal


@dataclass(frozen=True)
class SharedServices:
    """What all the runs of one command share."""

    loop: Loop
    database: Database
    launcher: Launcher
    project: ProjectSettings
    pools: Pools
    observer: Observer
    terminal: Terminal
    # Starts the run that an instance of the given run asks for.
    request_run: Callable[[Run, Instance, Message], Later]
