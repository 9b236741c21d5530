"""Masks the secrets in changes. It comes after the comparison, so a changed secret is still a change."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from leoflow_artifact.airflow.sensitive import MASK
from leoflow_artifact.document import to_json
from leoflow_artifact.model import Dag
from leoflow_artifact.values import Json, tag_of
from leoflow_compiler.loading.redaction.artifacts import STAND_IN
from leoflow_compiler.loading.redaction.encoded import NamedWalk
from leoflow_compiler.loading.redaction.files import read_leniently
from leoflow_compiler.loading.redaction.literals import distinctive_secrets
from leoflow_compiler.loading.redaction.patterns import (
    IN_CODE,
    IN_VALUE,
    Match,
    find_known,
    find_secrets,
    masked,
    may_be_secret,
    names_secret,
)
from leoflow_compiler.tools.diff.changes import ABSENT, Change, exact
from leoflow_compiler.tools.diff.layout import STRING

_CHANGED = f"{MASK} (changed)"
# These hold only ids.
_UNMASKED = ("-renamed", "edge-added", "edge-removed")


class _Masking:
    """Masks one side of a change, and notes the secrets that it met."""

    def __init__(self, known: Iterable[str], before: set[str] | None = None, is_code: bool = False) -> None:
        self._known, self._before, self._is_code = known, before, is_code
        self.met: set[str] = set()

    def value(self, value: Json, sensitive: bool) -> Json:
        return NamedWalk(names_secret, self._leaf).value(value, sensitive)

    def _leaf(self, value: Json, sensitive: bool) -> Json:
        tag = tag_of(value)
        if tag == "$runtime":
            return {tag: self._text(value[tag], is_code=True)}
        if tag == "$file":
            return {tag: {**value[tag], "text": self._text(value[tag]["text"], is_code=False)}}
        if tag == "$concat":
            return {tag: self.value(value[tag], sensitive)}
        if sensitive and tag in ("$bytes", "$str"):
            return self._mask(str(value[tag]))
        if not isinstance(value, str):
            return value
        if sensitive and may_be_secret(value):
            return self._mask(value)
        return self._text(value, self._is_code)

    def _text(self, text: str, is_code: bool) -> str:
        matches = [*find_secrets(text, IN_CODE if is_code else IN_VALUE), *find_known(text, self._known)]
        matches += [Match(*found.span(), found[0], None) for found in STAND_IN.finditer(text)]
        return masked(text, matches, self._mask)

    def _mask(self, secret: str) -> str:
        self.met.add(secret)
        return MASK if self._before is None or secret in self._before else _CHANGED


def secrets_of(dags: Iterable[Dag], modules: Iterable[str]) -> set[str]:
    """A secret that is named in one place may be used in another, as in a command."""
    masking = _Masking(())
    for dag in dags:
        masking.value(to_json(dag), False)
    for module in modules:
        masking.met |= distinctive_secrets(read_leniently(module))
    return masking.met


def _strings_assigned(change: Change) -> set[str]:
    """Those in a value that code reads, at any depth."""
    found: set[str] = set()
    for text in (change.old, change.new):
        if isinstance(text, str) and text.startswith(f"{change.field[1]} = "):
            found.update(literal[2] for literal in STRING.finditer(text) if may_be_secret(literal[2]))
    return found


def masked_change(change: Change, known: set[str]) -> Change:
    if change.reordered or change.kind.endswith(_UNMASKED):
        return change
    is_code = change.kind == "code-changed"
    if is_code and names_secret(str(change.field[1])):
        known = known | _strings_assigned(change)
    sensitive = not is_code and any(names_secret(str(key)) for key in change.field)
    old_side = _Masking(known, None, is_code)
    old = old_side.value(change.old, sensitive)
    before = old_side.met if old_side.met else None
    new = _Masking(known, before, is_code).value(change.new, sensitive)
    if change.old is not ABSENT and exact(old) == exact(new):
        # The same secrets, in other places.
        new = _Masking(known, set(), is_code).value(change.new, sensitive)
    return replace(change, old=old, new=new)
