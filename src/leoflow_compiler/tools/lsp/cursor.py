"""What surrounds a place in Python code. It needs no parse, since the code is usually half typed."""

from __future__ import annotations

import re
from typing import NamedTuple

# A comment or a string, which may lack its end.
_INERT = re.compile(
    r"""\#[^\r\n]*
    | (?P<long>\"\"\"|''') (?:\\.|[^\\])*? (?:(?P<long_end>(?P=long))|\\?\Z)
    | (?P<short>["']) (?:\\\r\n|\\.|(?!(?P=short))[^\\\r\n])* (?P<short_end>(?P=short))?""",
    re.VERBOSE | re.DOTALL,
)
_IMPORT = re.compile(
    r"^[\ufeff \t]*(?:from\s+([\w.]+)\s+)?import\b[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\r\n;])*)", re.MULTILINE
)
_DOTTED_END = re.compile(r"[\w.]*\Z")
_TOP_IMPORT = re.compile(r"^(?:from|import)\s(?:\([^)]*\)|\\\r?\n|[^\n(])*\n", re.MULTILINE)


class Call(NamedTuple):
    # As written, such as `BashOperator` or `ti.xcom_pull`, and without the arguments of earlier calls.
    callee: str
    # The code of the argument at the cursor, up to the cursor.
    argument: str
    keywords: set[str]
    # The cursor is in a list, a dict or parentheses within the argument.
    nested: bool


class Cursor:
    def __init__(self, source: str, offset: int) -> None:
        self.source = source
        self.offset = offset
        self.in_comment = False
        # Where the content of the string at the cursor starts and ends.
        self.string: tuple[int, int] | None = None
        # The source, with spaces in place of comments and strings.
        self.code = _INERT.sub(self._blank, source)
        self.word_start = offset
        while self.word_start and _is_in_word(source[self.word_start - 1]):
            self.word_start -= 1
        self.word_end = offset
        while _is_in_word(source[self.word_end : self.word_end + 1]):
            self.word_end += 1
        self.word = source[self.word_start : self.word_end]

    def _blank(self, found: re.Match[str]) -> str:
        if quote := found["long"] or found["short"]:
            start = found.start() + len(quote)
            end = found.end() - len(found["long_end"] or found["short_end"] or "")
            if start <= self.offset <= end:
                self.string = start, end
        elif found.start() < self.offset <= found.end():
            self.in_comment = True
        return re.sub(r"[^\r\n]", " ", found[0])

    def call(self) -> Call | None:
        """The innermost one whose parentheses hold the cursor."""
        # Each open bracket, and the start of its last item.
        opened: list[tuple[int, int]] = []
        opening_of: dict[int, int] = {}
        for mark in re.finditer(r"[][(){},]", self.code[: self.offset]):
            if mark[0] in "([{":
                opened.append((mark.start(), mark.end()))
            elif opened:
                bracket, _ = opened.pop()
                if mark[0] == ",":
                    opened.append((bracket, mark.end()))
                else:
                    opening_of[mark.start()] = bracket
        for bracket, item in reversed(opened):
            callee = self._dotted_before(bracket)
            if callee.startswith("."):
                closing = len(self.code[: bracket - len(callee)].rstrip()) - 1
                callee = self._dotted_before(opening_of.get(closing, 0)) + callee
            if callee and self.code[bracket] == "(":
                argument = self.code[item : self.offset].strip()
                return Call(callee, argument, self._keywords(bracket), bracket != opened[-1][0])
        return None

    def qualifier(self) -> str:
        """What leads up to the word at the cursor, such as `bash.`."""
        return self._dotted_before(self.word_start)

    def _dotted_before(self, offset: int) -> str:
        found = _DOTTED_END.search(self.code[max(offset - 200, 0) : offset])
        return found[0] if found else ""

    def _keywords(self, bracket: int) -> set[str]:
        depth, names = 0, set()
        for mark in re.finditer(r"[][(){}]|\b(\w+)\s*=(?!=)", self.code[bracket:]):
            if not mark[1]:
                depth += 1 if mark[0] in "([{" else -1
            elif depth == 1:
                names.add(mark[1])
            if depth == 0:
                break
        return names

    def imports(self) -> dict[str, str]:
        """The dotted path of each name that an import binds. A relative one starts with its dots."""
        paths = {}
        for module, names in _IMPORT.findall(self.code):
            for name, alias in re.findall(r"([\w.]+)(?:\s+as\s+(\w+))?", names):
                if not (module or alias):
                    name = name.partition(".")[0]
                paths[alias or name] = _joined(module, name)
        return paths

    def star_paths(self, name: str) -> list[str]:
        """Where each `import *` would take a name from."""
        return [_joined(module, name) for module, names in _IMPORT.findall(self.code) if "*" in names]

    def place_for_import(self) -> int:
        """After the last import above the cursor, or else before the first code."""
        ends = [found.end() for found in _TOP_IMPORT.finditer(self.code, 0, self.offset)]
        if ends:
            return ends[-1]
        first = min(len(self.code) - len(self.code.lstrip()), self.offset)
        return self.code.rfind("\n", 0, first) + 1


def _joined(module: str, name: str) -> str:
    return f"{module}.{name}" if module.strip(".") else module + name


def _is_in_word(character: str) -> bool:
    return character.isalnum() or character == "_"
