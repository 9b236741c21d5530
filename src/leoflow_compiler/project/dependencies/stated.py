"""What package files say, whatever their format."""

from __future__ import annotations

import copy
import re
from dataclasses import dataclass, field

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from leoflow_compiler.core.diagnostics import Diagnostic, Span
from leoflow_compiler.project.config.model import mistake
from leoflow_compiler.project.dependencies.indexes import Indexes


@dataclass
class Stated:
    """The readers of the formats fill it in."""

    # What the deployment installs by name.
    requirements: list[Requirement] = field(default_factory=list)
    # What else counts as declared: groups, extras, and a lock file's indirect packages.
    others: list[Requirement] = field(default_factory=list)
    # Declared beside one folder of DAGs, and so with no say in the project's versions.
    nearby: list[Requirement] = field(default_factory=list)
    # They limit a package's version, and don't install it.
    constraints: list[Requirement] = field(default_factory=list)
    constraint_urls: list[str] = field(default_factory=list)
    # Packages that come from a folder of the repository, and never from an index.
    local: set[str] = field(default_factory=set)
    indexes: Indexes = field(default_factory=Indexes)
    # For an installer: each requirement's URL as it was written, by what is left without its credentials.
    full_addresses: dict[str, str] = field(default_factory=dict)
    findings: list[Diagnostic] = field(default_factory=list)
    # What was read or looked for, as the cache's (access, path) pairs.
    inputs: set[tuple[str, str]] = field(default_factory=set)

    def add(self, text: str, span: Span, to: list[Requirement]) -> None:
        try:
            requirement = Requirement(text)
        except InvalidRequirement as error:
            reason = str(error).partition("\n")[0]
            help = "write it as `pandas>=2` or `name @ URL`"
            self.findings.append(mistake(span, f"invalid requirement: {reason}", help))
            return
        if requirement.url:
            full, requirement.url = requirement.url, _without_credentials(requirement.url)
            if full != requirement.url:
                self.full_addresses[requirement.url] = full
        to.append(requirement)

    def add_locked(self, text: str, span: Span) -> None:
        pins: list[Requirement] = []
        self.add(text, span, pins)
        self.constraints += pins
        self.others += [Requirement(pin.name) for pin in pins]

    def add_local(self, name: str, span: Span) -> None:
        self.local.add(canonicalize_name(name))
        self.add(name, span, self.others)

    def skip(self, span: Span, message: str, help: str) -> None:
        self.findings.append(Diagnostic("skipped-requirement", "warning", message, help, span))

    def take_as_lesser(self, lesser: Stated) -> None:
        """Its packages count as declared. Its versions count where they don't contradict those here."""
        held: dict[str, list[Requirement]] = {}
        for each in (*self.requirements, *self.constraints):
            if each.specifier or each.url:
                held.setdefault(canonicalize_name(each.name), []).append(each)
        for each in (*lesser.constraints, *lesser.requirements):
            if (each.specifier or each.url) and _agrees(each, held.get(canonicalize_name(each.name), [])):
                self.constraints.append(without_extras(each))
        self.others += [*lesser.requirements, *lesser.others]
        self.local |= lesser.local
        self.full_addresses = lesser.full_addresses | self.full_addresses
        self.inputs |= lesser.inputs
        self.constraint_urls = self.constraint_urls or lesser.constraint_urls
        if not self.indexes:
            self.indexes = lesser.indexes


def exact_version(requirement: Requirement) -> str | None:
    for one in requirement.specifier:
        if one.operator in ("==", "===") and not one.version.endswith("*"):
            return one.version
    return None


def _agrees(requirement: Requirement, held: list[Requirement]) -> bool:
    version = exact_version(requirement)
    for each in held:
        if version is None or each.url or exact_version(each):
            return False
        if not each.specifier.contains(version, prereleases=True):
            return False
    return True


def without_extras(requirement: Requirement) -> Requirement:
    if not requirement.extras:
        return requirement
    plain = copy.copy(requirement)
    plain.extras = set()
    return plain


def _without_credentials(url: str) -> str:
    """A token may be the user, the password or in the query. An ssh user is only a name."""
    scheme, separator, rest = url.partition("://")
    if not separator:
        return url
    authority, slash, path = rest.partition("/")
    login, _, host = authority.rpartition("@")
    if ":" in host and not re.fullmatch(r"(\[.*\]|[^:]*)(:\d*)?", host) and "@" in path:
        # What follows the colon is no port, so it starts a password that has a slash in it.
        return _without_credentials(f"{scheme}://{path.partition('@')[2]}")
    user = login.partition(":")[0] + "@" if login and scheme.endswith("ssh") else ""
    return re.sub(r"\?[^#]*", "", f"{scheme}://{user}{host}{slash}{path}")
