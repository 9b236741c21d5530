"""Has Linux confine a process: Landlock for its files, and seccomp for all else."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
import weakref
from collections.abc import Iterable
from functools import cache

from landlock import FSAccess, Ruleset, landlock_abi_version, plumbing

_PR_GET_SECCOMP, _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER = 21, 22, 2
_INSTRUCTION_BYTES = 8
_prctl = ctypes.CDLL(None, use_errno=True)["prctl"] if sys.platform == "linux" else None


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


@cache
def why_unavailable() -> str | None:
    if _prctl is None:
        return "it needs Linux"
    try:
        # The library takes any errno for its own call's.
        ctypes.set_errno(0)
        landlock_abi_version()
    except (OSError, ValueError):
        return "it needs Landlock, from Linux 5.13, which is missing or switched off here"
    if _prctl(_PR_GET_SECCOMP, 0, 0, 0, 0) < 0:
        return "this kernel has no seccomp"
    try:
        _filter()
    except (OSError, RuntimeError):
        return "it needs libseccomp 2.5 or later (the package libseccomp2 or libseccomp)"
    return None


@cache
def _filter() -> bytes:
    from leoflow_compiler.loading.sandbox.system_calls import compiled_filter

    return compiled_filter()


class Confinement:
    """Made once by a worker. A child that calls it can only read `readable`, and list `listable`."""

    def __init__(self, readable: Iterable[str], listable: Iterable[str]) -> None:
        from leoflow_compiler.loading.sandbox.system_calls import for_this_process

        self._for_this_process = for_this_process
        # The library keeps these once it has looked them up, which spares each child the work.
        plumbing.get_prctl()
        plumbing.get_restrict_self()
        ctypes.set_errno(0)
        self._ruleset = Ruleset()
        # The library never closes it.
        weakref.finalize(self, os.close, self._ruleset._fd)
        self._ruleset.allow(os.devnull, rules=FSAccess.READ_FILE | FSAccess.WRITE_FILE)
        for folder in listable:
            self._allow(folder, FSAccess.READ_DIR)
        for path in readable:
            if os.path.isdir(path):
                self._allow(path, FSAccess.READ_FILE | FSAccess.READ_DIR)
            else:
                self._allow(path, FSAccess.READ_FILE)

    def _allow(self, path: str, access: FSAccess) -> None:
        """What can't be allowed, such as a path that isn't there, stays closed."""
        with contextlib.suppress(OSError):
            ctypes.set_errno(0)
            self._ruleset.allow(path, rules=access)

    def __call__(self) -> None:
        assert _prctl is not None
        ctypes.set_errno(0)
        self._ruleset.apply()
        instructions = self._for_this_process(_filter())
        program = _Program(len(instructions) // _INSTRUCTION_BYTES, instructions)
        if _prctl(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.byref(program), 0, 0):
            raise OSError(ctypes.get_errno(), "the kernel refused the seccomp filter")
