"""The names by which `compile.calls` pins the result of a call that isn't made."""

from __future__ import annotations

from dataclasses import dataclass, replace

# After one of these the value is plain data, so the pin to propose is that of what came before.
_DATA_METHODS = frozenset(
    {"split", "rsplit", "splitlines", "strip", "lstrip", "rstrip", "lower", "upper", "decode"}
    | {"startswith", "endswith", "removeprefix", "removesuffix", "items", "keys"}
)


@dataclass(frozen=True)
class Chain:
    """A row of calls and attributes, such as `requests.get(url).json()`."""

    # Without any arguments, as in `requests.get.json`. A pin of this name serves every such call.
    name: str
    # With the arguments that tell it from other such calls.
    exact: str
    has_call: bool = False
    has_arguments: bool = False
    # An earlier part that is the natural thing to pin.
    data: Chain | None = None

    @staticmethod
    def named(name: str) -> Chain:
        return Chain(name, name)

    @property
    def key(self) -> str:
        """The name that an error proposes. It never covers a call with other arguments."""
        return self.exact if self.has_arguments else self.name

    def attribute(self, name: str) -> Chain:
        data = self.data
        if data is None and (name in _DATA_METHODS or self.name.endswith(".json")):
            data = self
        return replace(self, name=f"{self.name}.{name}", exact=f"{self.exact}.{name}", data=data)

    def call(self, arguments: str) -> Chain:
        has_arguments = self.has_arguments or bool(arguments)
        data = self.data
        if arguments and self.name.endswith((".keys", ".items")):
            # A dict's methods take none, so this is a client's.
            data = None
        return Chain(self.name, f"{self.exact}({arguments})", True, has_arguments, data)

    def item(self, key: str) -> Chain:
        data = self.data
        if data is None and self.has_call:
            data = self
        return Chain(f"{self.name}[]", f"{self.exact}[{key}]", self.has_call, True, data)

    def after_query(self, arguments: str) -> Chain:
        """What a cursor gives depends on what it has executed."""
        return replace(self, exact=f"{self.exact}.execute({arguments})", has_arguments=True)
