"""A git revision's files, in a scratch folder. The repository is only read."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import IO

from leoflow_artifact import archives
from leoflow_compiler.core.diagnostics import UsageError
from leoflow_compiler.core.paths import is_within, work_tree_of
from leoflow_compiler.project.config.model import Options
from leoflow_compiler.project.dependencies.synced import SYNC_HELP
from leoflow_compiler.tools.diff.sides import Progress, Side, compile_side

# A hook's values for these hold only in the folder that it started in.
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX")
_LINK, _SUBMODULE = b"120000", b"160000"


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
    found = _git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{tree}}")
    if found.returncode:
        cause = os.fsdecode(found.stderr).strip() or "check its spelling, or fetch it if the clone is shallow"
        raise UsageError(f"git has no revision `{ref}`: {cause}")
    with tempfile.TemporaryDirectory(prefix="leoflow-diff-") as scratch:
        # Each file goes under its whole path, so that names of folders and relative paths stay the same.
        base = os.path.realpath(scratch)
        _export(top, found.stdout.decode().strip(), base)
        earlier = [base + _resolved(path) for path in paths]
        for path, then in zip(paths, earlier, strict=True):
            if not archives.exists(path) and not archives.exists(then):
                raise UsageError(f"there is no file or folder {path}, now or at {ref}")
        current = list(filter(archives.exists, paths))
        if sync:
            sync(current, options)
        new = compile_side(current, options, on_progress, top)
        for folder in sorted(new.import_roots):
            if not is_within(folder, top) and os.path.isdir(folder):
                _borrow(folder, base, top)
        try:
            present = list(filter(archives.exists, earlier))
            if sync:
                sync(present, _moved(options, base))
            compile_old = partial(compile_side, present, _moved(options, base), on_progress, base + top)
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


def _moved(options: Options, base: str) -> Options:
    config = options.config and base + _resolved(options.config)
    if options.config and config and not os.path.exists(config):
        os.makedirs(os.path.dirname(config), exist_ok=True)
        shutil.copyfile(options.config, config)
    import_roots = [base + _resolved(path) for path in options.import_roots]
    # The scratch folder also holds the borrowed import roots, which the new side was allowed.
    return replace(
        options, config=config, import_roots=import_roots, allow_paths=[*options.allow_paths, base]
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


def _export(top: str, tree: str, base: str) -> None:
    """Blob by blob, since `git archive` would obey `export-ignore` and `export-subst`."""
    links = {}
    pending = [(top, tree)]
    while pending:
        folder, tree = pending.pop()
        listing = _git(folder, "ls-tree", "-r", "-z", "--full-tree", tree)
        if listing.returncode:
            raise UsageError(f"git can't list {tree} in {folder}: {os.fsdecode(listing.stderr).strip()}")
        # This marks the root of a project that has no leoflow.yaml.
        os.makedirs(os.path.join(base + folder, ".git"), exist_ok=True)
        command = ["git", "cat-file", "--batch"]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, cwd=folder, env=_environment(), stdin=pipe, stdout=pipe) as reader:
            assert reader.stdin and reader.stdout
            for entry in filter(None, listing.stdout.split(b"\0")):
                details, _, name = entry.partition(b"\t")
                mode, _, blob = details.split()
                path = os.path.normpath(os.path.join(folder, os.fsdecode(name)))
                if not is_within(path, folder):
                    raise UsageError(f"the revision holds {os.fsdecode(name)}, which git can't check out")
                os.makedirs(base + (path if mode == _SUBMODULE else os.path.dirname(path)), exist_ok=True)
                if mode == _SUBMODULE:
                    pending += [(path, blob.decode())] * os.path.exists(os.path.join(path, ".git"))
                elif mode == _LINK:
                    links[path] = os.fsdecode(_blob(reader.stdin, reader.stdout, blob, path))
                else:
                    with open(base + path, "wb") as file:
                        file.write(_blob(reader.stdin, reader.stdout, blob, path))
    # Last, so that no file is written through one.
    for path, target in links.items():
        target = os.path.normpath(os.path.join(os.path.dirname(path), target))
        os.symlink(base + target if is_within(target, top) else target, base + path)


def _blob(requests: IO[bytes], replies: IO[bytes], name: bytes, path: str) -> bytes:
    requests.write(name + b"\n")
    requests.flush()
    header = replies.readline().split()
    if header[1:2] != [b"blob"]:
        raise UsageError(f"git can't read the earlier {path}")
    return replies.read(int(header[2]) + 1)[:-1]


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _PLACES}


def _git(folder: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["git", *arguments], cwd=folder, env=_environment(), capture_output=True, check=False
    )
