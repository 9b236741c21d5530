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
_FROM_IMPORT = re.compile(r"^[ \t]*from\s+([\w.]+)\s+import\s+(\([^)]*\)|[^\r\n]*)", re.MULTILINE)
_TOP_IMPORT = re.compile(r"^(?:from|import)\s(?:\([^)]*\)|\\\r?\n|[^\n(])*\n", re.MULTILINE)


class Call(NamedTuple):
    # As written, such as `BashOperator` or `ti.xcom_pull`.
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
        for mark in re.finditer(r"[][(){},]", self.code[: self.offset]):
            if mark[0] in "([{":
                opened.append((mark.start(), mark.end()))
            elif opened:
                bracket, _ = opened.pop()
                if mark[0] == ",":
                    opened.append((bracket, mark.end()))
        for bracket, item in reversed(opened):
            callee = re.search(r"[\w.]+\Z", self.code[max(bracket - 200, 0) : bracket])
            if callee and self.code[bracket] == "(":
                argument = self.code[item : self.offset].strip()
                return Call(callee[0], argument, self._keywords(bracket), bracket != opened[-1][0])
        return None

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
        """The dotted path of each name that a `from` statement binds."""
        paths = {}
        for module, names in _FROM_IMPORT.findall(self.code):
            for name, alias in re.findall(r"(\w+)(?:\s+as\s+(\w+))?", names):
                paths[alias or name] = f"{module}.{name}"
        return paths

    def place_for_import(self) -> int:
        """After the last import above the cursor, or else before the first code."""
        ends = [found.end() for found in _TOP_IMPORT.finditer(self.code, 0, self.offset)]
        if ends:
            return ends[-1]
        first = min(len(self.code) - len(self.code.lstrip()), self.offset)
        return self.code.rfind("\n", 0, first) + 1


def _is_in_word(character: str) -> bool:
    return character.isalnum() or character == "_"
