"""YAML read as JSON, with the place of every key and value."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import yaml

from leoflow_compiler.core.diagnostics import Diagnostic, Note, Span
from leoflow_compiler.project.config.model import mistake, pointer, refusal
from leoflow_compiler.project.config.text import read_text

KeyPath: TypeAlias = tuple[str | int, ...]

# Aliases can make a short file endless or enormous.
_MAX_DEPTH = 30
_MAX_VALUES = 100_000
_LARGEST_INTEGER = 2**63
_TAG = "tag:yaml.org,2002:"
_SYNTAX_HELP = "check the indentation, and quote text that holds `: ` or starts with a symbol"


class LocatedYaml:
    """`verbatim` picks the places where a number or boolean is kept as the text that was written."""

    def __init__(self, file: str, verbatim: Callable[[KeyPath], bool], text: str | None = None) -> None:
        self.file = file
        self.value_spans: dict[str, Span] = {}
        self.key_spans: dict[str, Span] = {}
        self.mistakes: list[Diagnostic] = []
        self._verbatim = verbatim
        self._values = 0
        self._constructor = yaml.constructor.SafeConstructor()
        node = self._compose(read_text(file) if text is None else text)
        self.value: Any = None if node is None else self._convert(node, ())

    def _compose(self, text: str) -> yaml.Node | None:
        try:
            node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            span = self._between(mark, mark) if mark else Span(self.file)
            problem = ", ".join(part for part in (error.context, error.problem) if part)
            raise refusal(mistake(span, f"invalid YAML: {problem}", _SYNTAX_HELP)) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, error.position) + 1
            column = error.position - text.rfind("\n", 0, error.position)
            span = Span(self.file, line, column, line, column + 1)
            raise refusal(mistake(span, f"invalid YAML: {error.reason}", "remove this character")) from None
        except (ValueError, OverflowError):
            message = "invalid YAML: an escape or a directive holds a number that is too large"
            raise refusal(
                mistake(Span(self.file), message, "put text with a `\\` in single quotes")
            ) from None
        except RecursionError:
            raise refusal(mistake(Span(self.file), "it is nested too deeply", "flatten it")) from None
        return node

    def _between(self, start: Any, end: Any) -> Span:
        return Span(self.file, start.line + 1, start.column + 1, end.line + 1, end.column + 1)

    def _span(self, node: yaml.Node) -> Span:
        return self._between(node.start_mark, node.end_mark)

    def _convert(self, node: yaml.Node, path: KeyPath, depth: int = 0) -> Any:
        self._values += 1
        if depth > _MAX_DEPTH or self._values > _MAX_VALUES:
            message = "this value contains itself, or is too large"
            raise refusal(mistake(self._span(node), message, "check its aliases (`*name`)"))
        self.value_spans[pointer(path)] = self._span(node)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, path, depth + 1)
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, (*path, index), depth + 1) for index, item in enumerate(node.value)]
        return self._scalar(node, path)

    def _scalar(self, node: yaml.Node, path: KeyPath) -> Any:
        kind = node.tag.removeprefix(_TAG)
        if kind == "null":
            return None
        if kind in ("str", "timestamp", "value") or (
            kind in ("int", "float", "bool") and self._verbatim(path)
        ):
            return self._text(node)
        if kind in ("int", "float", "bool"):
            with contextlib.suppress(ValueError, LookupError, OverflowError):
                value = self._constructor.construct_object(node)
                if kind != "int" or abs(value) < _LARGEST_INTEGER:
                    return value
        help = "write plain text, a number of ordinary size or a boolean, with no `!tag`"
        raise refusal(mistake(self._span(node), "this value can't be read", help))

    def _text(self, node: yaml.Node) -> str:
        text = str(node.value)
        if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in text):
            raise refusal(mistake(self._span(node), "an escape here is no character", "remove the escape"))
        return text

    def _mapping(self, node: yaml.MappingNode, path: KeyPath, depth: int) -> dict[str, Any]:
        result: dict[str, Any] = {}
        written: dict[str, Span] = {}
        for key, value in node.value:
            if key.tag == _TAG + "merge":
                result |= self._merged(value, path, depth)
        for key, value in node.value:
            if key.tag == _TAG + "merge":
                continue
            span = self._span(key)
            if not isinstance(key, yaml.ScalarNode):
                raise refusal(mistake(span, "a key must be plain text", _SYNTAX_HELP))
            if not (name := self._text(key)):
                raise refusal(mistake(span, "a key is empty", "name it, or remove the entry"))
            if name in written:
                repeated = mistake(span, f"the key `{name}` is repeated", "merge the two into one")
                self.mistakes.append(replace(repeated, notes=(Note("first written here", written[name]),)))
                continue
            written[name] = self.key_spans[pointer((*path, name))] = span
            result[name] = self._convert(value, (*path, name), depth)
        return result

    def _merged(self, node: yaml.Node, path: KeyPath, depth: int) -> dict[str, Any]:
        """What `<<:` brings in. Of several mappings, the earlier wins."""
        result: dict[str, Any] = {}
        for source in reversed(node.value) if isinstance(node, yaml.SequenceNode) else [node]:
            if not isinstance(source, yaml.MappingNode):
                raise refusal(
                    mistake(self._span(source), "`<<` takes a mapping", "give it a mapping's alias")
                )
            result |= self._convert(source, path, depth)
        return result
