"""The modules and names that Airflow keeps alive through `add_deprecated_classes`."""

from __future__ import annotations

from dataclasses import dataclass, field

Table = dict[str, str]


@dataclass
class Deprecations:
    """The old names that Airflow redirects, each with its target and its recommended successor."""

    # By module: the path that each old name loads, and the one to recommend where that differs.
    targets: dict[str, Table] = field(default_factory=dict)
    advice: dict[str, Table] = field(default_factory=dict)
    # Modules that have no file, or whose file is never loaded.
    virtual: set[str] = field(default_factory=set)

    def add(
        self,
        module_imports: dict[str, Table],
        package: str,
        override_deprecated_classes: dict[str, Table] | None = None,
        *_wording: object,
        **_named_wording: object,
    ) -> None:
        for key, table in module_imports.items():
            module = package if key == package else f"{package}.{key}"
            if module != package:
                self.virtual.add(module)
            self.targets[module] = table
            self.advice[module] = (override_deprecated_classes or {}).get(key, {})

    def target(self, module: str, name: str) -> str | None:
        table = self.targets.get(module, {})
        if name not in table and "*" in table and not name.startswith("__"):
            return f"{table['*']}.{name}"
        return table.get(name)

    def successor(self, module: str, name: str) -> str | None:
        return self.advice.get(module, {}).get(name) or self.target(module, name)

    def module_successor(self, module: str) -> str | None:
        """The one module that all names of a virtual module moved to, if there is one."""
        if module not in self.virtual:
            return None
        table = self.targets[module]
        if "*" in table:
            return table["*"]
        homes = {(self.successor(module, name) or "").rpartition(".")[0] for name in table}
        return homes.pop() if len(homes) == 1 else None
