"""Reading a package's data files by its name. Python's own functions can't find the project's packages."""

from __future__ import annotations

import contextlib
import pathlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

from leoflow_compiler.loading.evaluate.importer import Importer
from leoflow_shim.core.session import session
from leoflow_shim.guards import library
from leoflow_shim.guards.calls import guarded
from leoflow_shim.symbolic.assumptions import Source
from leoflow_shim.symbolic.outcomes import may_raise
from leoflow_shim.symbolic.text import call_text
from leoflow_shim.symbolic.value import unknown


class _Resources:
    """Each method stands for the function of that name, and reads through the guards."""

    def __init__(self, importer: Importer) -> None:
        self._importer = importer

    def files(self, package: Any = None, anchor: Any = None) -> Any:
        module = anchor if package is None else package
        if module is None:
            message = "`files()` isn't told which package is meant"
            session.stop("opaque-structure", message, "name the package, as in `files(__package__)`")
        if not isinstance(module, ModuleType) and not hasattr(type(module), "_leo_module"):
            module = self._importer.import_module(module)
        if not (isinstance(module, ModuleType) and module.__name__ in session.module_names):
            text = call_text("importlib.resources.files", (module.__name__,), {})
            may_raise(text)
            return unknown(text, Source("host", "the installed packages"))
        session.saw_own_path = True
        if module.__file__ is None:
            from importlib.readers import MultiplexedPath

            return MultiplexedPath(*map(pathlib.Path, module.__path__))
        python: Any = library.python_version()
        if not hasattr(module, "__path__") and python < (3, 12):
            raise TypeError(f"{module.__name__!r} is not a package")
        return pathlib.Path(module.__file__).parent

    def _file(self, package: Any, resource: Any) -> Any:
        return guarded(self.files(package).joinpath)(resource)

    def read_text(self, package: Any, resource: Any, encoding: Any = "utf-8", errors: Any = "strict") -> Any:
        return guarded(self._file(package, resource).read_text)(encoding, errors)

    def read_binary(self, package: Any, resource: Any) -> Any:
        return guarded(self._file(package, resource).read_bytes)()

    def open_text(self, package: Any, resource: Any, encoding: Any = "utf-8", errors: Any = "strict") -> Any:
        return guarded(self._file(package, resource).open)("r", encoding=encoding, errors=errors)

    def open_binary(self, package: Any, resource: Any) -> Any:
        return guarded(self._file(package, resource).open)("rb")

    def is_resource(self, package: Any, name: Any) -> Any:
        return guarded(self._file(package, name).is_file)()

    def contents(self, package: Any) -> Any:
        return [entry.name for entry in guarded(self.files(package).iterdir)()]

    def path(self, package: Any, resource: Any) -> Any:
        return contextlib.nullcontext(self._file(package, resource))

    def get_data(self, package: Any, resource: Any) -> Any:
        module = self._importer.import_module(package)
        if not (isinstance(module, ModuleType) and module.__name__ in session.module_names):
            return self.read_binary(package, resource)
        if module.__file__ is None:
            return None
        return guarded(guarded(pathlib.Path(module.__file__).parent.joinpath)(resource).read_bytes)()


def stand_ins(importer: Importer) -> dict[str, Callable[..., Any]]:
    resources = _Resources(importer)
    found = {"pkgutil.get_data": resources.get_data}
    for name in vars(_Resources):
        if not name.startswith("_") and name != "get_data":
            found[f"importlib.resources.{name}"] = getattr(resources, name)
    return found
