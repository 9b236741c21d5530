"""What a project's code may read while it is compiled."""

from __future__ import annotations

import contextlib
import os
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from functools import cache

from leoflow_compiler.core.paths import COMPILING_PACKAGES, PACKAGES_FOLDER, is_within
from leoflow_compiler.project.config.bounds import OPEN_IN_GIT, Bounds

_OF_THE_SYSTEM = (
    # Shared libraries, which Python's own modules load.
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/nix/store", "/etc/ld.so.cache"),
    *("/usr/share/zoneinfo", "/etc/localtime", "/etc/timezone"),
    # Libraries ask for the home folder, file types and the number of cores as they are imported.
    *("/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/mime.types", "/etc/os-release"),
    *("/sys/devices/system/cpu", "/dev/urandom", os.devnull),
)


@cache
def _installation() -> tuple[str, ...]:
    """Python with its packages, leoflow, and the system's libraries."""
    paths = [*_OF_THE_SYSTEM, *sys.path, os.path.join(sys.base_prefix, "lib"), sys.executable]
    paths += [os.path.join(PACKAGES_FOLDER, package) for package in (*COMPILING_PACKAGES, "leoflow_runner")]
    # This is a link in a source tree.
    paths.append(os.path.join(PACKAGES_FOLDER, "leoflow_compiler", "core", "schemas"))
    paths += (sysconfig.get_config_var("TZPATH") or "").split(os.pathsep)
    paths += os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    return tuple({os.path.realpath(path) for path in paths if os.path.isabs(path) and os.path.exists(path)})


class Readable:
    """A project's bounds, the installation, and the folders of the packages that really run."""

    def __init__(self, bounds: Bounds, packages: Iterable[str] = ()) -> None:
        self.bounds = bounds
        self._others = (*_installation(), *map(os.path.realpath, packages))
        self._git = os.path.join(bounds.checkout, ".git")
        self._answers: dict[str, bool] = {}

    def holds(self, path: str) -> bool:
        if path not in self._answers:
            self._answers[path] = self.bounds.holds(path) or self._is_installed(os.path.realpath(path))
        return self._answers[path]

    def _is_installed(self, real: str) -> bool:
        return not is_within(real, self._git) and any(is_within(real, other) for other in self._others)

    def paths(self) -> Iterator[str]:
        """For Landlock, which allows a path with all beneath it, and can't make an exception."""
        yield from self.bounds.allowed
        for path in {self.bounds.checkout, *self._others}:
            yield from self._without_git(path)
        if os.path.isdir(self._git):
            yield from filter(self.bounds.holds, (os.path.join(self._git, name) for name in OPEN_IN_GIT))

    def folders_around_git(self) -> set[str]:
        """`paths` gives only their entries. A search path is one if it holds the checkout, as `.` does."""
        return {path for path in (self.bounds.checkout, *self._others) if is_within(self._git, path)}

    def _without_git(self, path: str) -> Iterator[str]:
        if not (is_within(self._git, path) and os.path.isdir(self._git)):
            yield path
        elif path != self._git:
            with contextlib.suppress(OSError), os.scandir(path) as entries:
                for entry in entries:
                    # A link's target is allowed only if it is itself in bounds.
                    if not entry.is_symlink():
                        yield from self._without_git(entry.path)
