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
        self._answers: dict[str, bool] = {}

    def holds(self, path: str) -> bool:
        if path not in self._answers:
            self._answers[path] = self.bounds.holds(path) or self._is_installed(os.path.realpath(path))
        return self._answers[path]

    def _is_installed(self, real: str) -> bool:
        return any(is_within(real, other) for other in self._others)

    def paths(self) -> Iterator[str]:
        """For Landlock, which allows a path with all beneath it, and can't make an exception."""
        yield from self._others
        yield from self.bounds.allowed
        git = os.path.join(self.bounds.checkout, ".git")
        if not os.path.isdir(git):
            yield self.bounds.checkout
            return
        with contextlib.suppress(OSError), os.scandir(self.bounds.checkout) as entries:
            # A link's target is allowed only if it is itself in bounds.
            yield from (entry.path for entry in entries if entry.path != git and not entry.is_symlink())
        yield from filter(self.bounds.holds, (os.path.join(git, name) for name in OPEN_IN_GIT))
