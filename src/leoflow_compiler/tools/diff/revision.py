"""The two sides of `diff --git`."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from leoflow_artifact import archives
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import is_within, work_tree_of
from leoflow_compiler.pipeline.workspace import Workspace
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.project.dependencies.synced import SYNC_HELP
from leoflow_compiler.tools.diff.export import export, git
from leoflow_compiler.tools.diff.sides import Progress, Side, compile_side


def work_tree_holding(paths: Sequence[str]) -> str:
    """That of the current folder. Raises UsageError if there is none, or if a path lies outside it."""
    top = work_tree_of(os.getcwd())
    if top is None:
        raise UsageError("--git needs a git repository, and the current folder isn't in one")
    for path in paths:
        if not is_within(_resolved(path), top):
            raise UsageError(f"{path} is outside the repository")
    return top


@contextlib.contextmanager
def sides_since(
    ref: str,
    paths: Sequence[str],
    options: Options,
    on_progress: Progress = None,
    sync: Callable[[Sequence[str], Options], None] | None = None,
) -> Iterator[tuple[Side, Side]]:
    """The paths at the revision, and in the work tree. The former's files last as long as the context."""
    top = work_tree_holding(paths)
    found = git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{tree}}")
    if found.returncode:
        cause = os.fsdecode(found.stderr).strip() or "check its spelling, or fetch it if the clone is shallow"
        raise UsageError(f"git has no revision `{ref}`: {cause}")
    with tempfile.TemporaryDirectory(prefix="leoflow-diff-") as scratch, Workspace() as workspace:
        # Each file goes under its whole path, so that names of folders and relative paths stay the same.
        base = os.path.realpath(scratch)
        earlier = [base + _resolved(path) for path in paths]
        current = list(filter(archives.exists, paths))
        with ThreadPoolExecutor(1) as background:
            exporting = background.submit(export, top, found.stdout.decode().strip(), base)
            for path, then in zip(paths, earlier, strict=True):
                if path not in current:
                    exporting.result()
                    if not archives.exists(then):
                        raise UsageError(f"there is no file or folder {path}, now or at {ref}")
            if sync:
                sync(current, options)
            new = compile_side(current, options, on_progress, top, workspace)
            exporting.result()
        for folder in sorted(new.import_roots):
            if not is_within(folder, top) and os.path.isdir(folder):
                _borrow(folder, base, top)
        try:
            present = list(filter(archives.exists, earlier))
            moved = _moved(options, base, new)
            if sync:
                sync(present, moved)
            compile_old = partial(compile_side, present, moved, on_progress, base + top, workspace)
            old = _with_dbt_manifests(compile_old, new, ref)
        except UsageError as error:
            old = Side(origins={}, errors=list(error.diagnostics), gaps=[str(error).replace(base, "")])
            # `leoflow sync` looks only at the work tree.
            if any(SYNC_HELP in one.help for one in error.diagnostics):
                old.gaps[0] += "; give `--sync` to fetch that revision's packages"
        old.errors = [replace(one, message=one.message.replace(base, "")) for one in old.errors]
        # The change may be the one that adds the baseline.
        accepted = {(base + one.file, one.rule, one.message) for one in new.accepted}
        old.errors = [one for one in old.errors if (one.file, one.rule, one.message) not in accepted]
        old.shown = lambda path: f"{ref}:{os.path.relpath(path.removeprefix(base), top)}"
        yield old, new


def _with_dbt_manifests(compile_old: Callable[[], Side], new: Side, ref: str) -> Side:
    old = compile_old()
    if any(error.names("dbt-manifest") for error in old.errors):
        from leoflow_compiler.tools.diff.dbt_manifests import lend_manifests, with_way_out

        lent: set[str] = set()
        # A file stops at the first manifest that it lacks.
        while lend_manifests(old, new, lent):
            old = compile_old()
        old.errors = [with_way_out(error, ref) for error in old.errors]
    return old


def _resolved(path: str) -> str:
    """A link to a file is a file of its own to git, and to the compiler."""
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.realpath(path) if os.path.isdir(path) else os.path.join(os.path.realpath(folder), name)


def _moved(options: Options, base: str, new: Side) -> Options:
    config = options.config and base + _resolved(options.config)
    if options.config and config and not os.path.exists(config):
        os.makedirs(os.path.dirname(config), exist_ok=True)
        shutil.copyfile(options.config, config)
    import_roots = [base + _resolved(path) for path in options.import_roots]
    # The scratch folder holds copies of what the new side was allowed, such as import roots.
    allowed = {base + path for settings, _ in new.compiled.values() for path in settings.allowed_paths}
    allow_paths = [*options.allow_paths, *sorted(allowed)]
    return replace(
        options, config=config, import_roots=import_roots, allow_paths=allow_paths, copied_under=base
    )


def _borrow(folder: str, base: str, top: str) -> None:
    """An import root outside the repository has no history here, so both sides get it as it is now."""

    def skipped(parent: str, names: list[str]) -> list[str]:
        paths = {name: os.path.join(parent, name) for name in names}
        return [
            n
            for n, path in paths.items()
            if n.startswith(".") or path in (top, base) or os.path.islink(base + path)
        ]

    shutil.copytree(folder, base + folder, symlinks=True, ignore=skipped, dirs_exist_ok=True)
