"""Finds secrets in text by what stands next to them: a sensitive name, or the rest of a URL."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from leoflow_artifact.airflow.sensitive import AIRFLOW_NAMES, MASK, SHORTEST_SECRET, normal_name, spellings

# A string literal on one line, as `repr` writes it. An apostrophe inside a word starts none.
STRING = r"""(?:(?<!\w)|(?<=\b[bfr]))(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""

# These name an address or an account, which is secret only if it holds a password.
_ADDRESSES = ("connection_string", "dsn", "proxies", "proxy", "service_account")
SECRET_NAMES = [name for name in AIRFLOW_NAMES if name not in _ADDRESSES]
_NAMES = "|".join(name.replace("_", "_?") for name in SECRET_NAMES)
# Anything else after the word makes it a reference or a setting: `secret_name`, `token_url`, `max_tokens`.
_SECRET_NAME = re.compile(rf"(?:{_NAMES})(?:_?(?:key|value|b64|base64|prod|dev|test|\d+))*_?$")
_CURSOR_NAME = re.compile(
    r"(?:page|next|continuation|request|client|idempotency|start|starting|sync|pad|eos|bos)_?token$|pull_?secret$"
)
_PLACEHOLDER = re.compile(
    r"\{\{|\{%|\$[{(]|^\$\w+$|\{[\w.\[\]'\"]*\}|%\(\w+\)s|^%s$|^<.*>$|^[*xX.]+$|^\*\*\*|^(?i:true|false|none|null)$"
)
_URL_PASSWORD = re.compile(r"://[^\s/:@'\"]*:(?P<value>[^\s/'\"]+)@")
_NAME = r"(?<![\w.-])(?P<name>[\w.-]{3,80})"
_QUOTED = re.compile(
    rf"""{_NAME}\\?['"]?\]?\s*(?::\s*str\s*=|==?|:)\s*[br]?(?P<quote>\\?['"])(?P<value>(?:[^\\\n]|\\.)*?)(?:(?P=quote)|$)""",
    re.MULTILINE,
)
_BARE = re.compile(rf"""{_NAME}=(?P<value>[^\s&;'"=$][^\s&;'"]*)""")
_OPTION = re.compile(r"""(?<![\w-])--(?P<name>[\w-]+) +['"]?(?P<value>[^\s'"$<>|&;\\-][^\s'"]*)""")
_CURL_LOGIN = re.compile(r"""\bcurl\b[^\n]*? (?:-u|--user) +['"]?[^\s:]+:(?P<value>[^\s'"]+)""")
_BEARER = re.compile(r"\b(?:Bearer|Authorization: (?:Basic|Token)) (?P<value>(?![a-z]+\b)[\w.~+/=-]{8,})")
_PRIVATE_KEY = re.compile(r"PRIVATE KEY-----(?P<value>[\w\s+/=\\]{20,})")
_SETTING = re.compile(
    rf"""^[ \t-]*(?:export )?{_NAME}[ \t]*[:=][ \t]*(?P<value>[^\s'"].*?)(?:[ \t]+#.*|[ \t\r]*)$""",
    re.MULTILINE,
)

# In code, `password=pw` names a variable. In a value, such as a command, it gives the password.
IN_CODE = (_URL_PASSWORD, _QUOTED, _CURL_LOGIN, _BEARER, _PRIVATE_KEY)
IN_VALUE = (*IN_CODE, _BARE, _OPTION)
IN_SETTINGS = (*IN_VALUE, _SETTING)

# These find a secret only from a line that has one of their words, which are found many times as fast.
_LAST_WORDS = frozenset(name.rpartition("_")[2] for name in SECRET_NAMES)
_WORDS = dict.fromkeys((_QUOTED, _BARE, _OPTION, _SETTING), _LAST_WORDS)
_WORDS |= {_CURL_LOGIN: frozenset({"curl"}), _BEARER: frozenset({"bearer", "authorization"})}
# In `name: str = "value"`, each part may have a line of its own.
_REST_OF_MATCH = re.compile(r".*(?:\s*.*){4}")
_LONG_TEXT = 500


class Match(NamedTuple):
    start: int
    end: int
    value: str
    # The name that it stands under, if any.
    name: str | None


def names_secret(name: str) -> bool:
    """Whether a value of this name is itself a secret, and no reference to one."""
    normal = normal_name(name)
    return bool(_SECRET_NAME.search(normal)) and not _CURSOR_NAME.search(normal)


def may_be_secret(value: str) -> bool:
    """False for what is empty, a template or a placeholder."""
    return bool(value.strip()) and not _PLACEHOLDER.search(value)


def find_secrets(text: str, patterns: Iterable[re.Pattern[str]]) -> Iterator[Match]:
    stretches: dict[frozenset[str] | None, list[tuple[int, int, int]]] = {None: [(0, len(text), len(text))]}
    for pattern in patterns:
        words = _WORDS.get(pattern) if len(text) > _LONG_TEXT else None
        if words and words not in stretches:
            stretches[words] = _lines_with(words, text)
        for position, last_start, end in stretches[words]:
            while (found := pattern.search(text, position, end)) and found.start() <= last_start:
                name = found.groupdict().get("name")
                if (name is None or names_secret(name)) and may_be_secret(found["value"]):
                    yield Match(*found.span("value"), found["value"], name)
                # One may lie inside the value of a harmless name, as in a URL's query.
                position = found.end("name") if name else found.end()


def _lines_with(words: frozenset[str], text: str) -> list[tuple[int, int, int]]:
    """Where each starts and ends, and how far a match that starts in it can reach."""
    # One byte for each character, so that positions are those of the text.
    lowered = text.encode("ascii", "replace").lower() + b"\n"
    lines = set()
    for word in words:
        at = lowered.find(word.encode())
        while at >= 0:
            end = lowered.find(b"\n", at)
            reach = _REST_OF_MATCH.match(text, at)
            assert reach
            lines.add((lowered.rfind(b"\n", 0, at) + 1, end, reach.end()))
            at = lowered.find(word.encode(), end)
    return sorted(lines)


def find_known(text: str, secrets: Iterable[str]) -> Iterator[Match]:
    """Where these secrets stand in the text, other than as part of a longer word."""
    for secret in secrets:
        if len(secret) < SHORTEST_SECRET:
            continue
        for form in spellings(secret):
            if form not in text:
                continue
            # An ordinary word also occurs in names, such as `postgres_default` and `providers.postgres`.
            edge = r"[\w.-]" if form.isalpha() and form.islower() and len(form) < 12 else r"[^\s\S]"
            for found in re.finditer(rf"(?<!{edge}){re.escape(form)}(?!{edge})", text):
                yield Match(*found.span(), secret, None)


def replaced(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """Replaces stretches of the text. Those that overlap become one."""
    pieces = []
    position = 0
    for start, end, replacement in sorted(replacements):
        if start >= position:
            pieces += [text[position:start], replacement]
        position = max(position, end)
    return "".join(pieces) + text[position:]


def masked(text: str, matches: Iterable[Match], mask: Callable[[str], str] = lambda _: MASK) -> str:
    """`mask` gives what stands for a stretch of the text."""
    stretches: list[tuple[int, int]] = []
    for start, end in sorted((match.start, match.end) for match in matches):
        if stretches and start < stretches[-1][1]:
            start, previous_end = stretches.pop()
            end = max(end, previous_end)
        stretches.append((start, end))
    return replaced(text, [(start, end, mask(text[start:end])) for start, end in stretches])
