"""Text with several lines is written a line to a line, so that a line-based diff shows which one changed."""

from __future__ import annotations

from leoflow_artifact.values import Json, tag_of

# The other tags hold names and numbers.
_TAGS_AROUND_VALUES = frozenset(
    {"$tuple", "$set", "$frozenset", "$dict", "$concat", "$literal", "$file", "$object"}
    | {"$asset", "$asset_all", "$asset_any", "$xcom_zip"}
)


def with_lines(value: Json) -> Json:
    """A copy of an encoded value, with `$lines` in the place of such text."""
    if type(value) is str and "\n" in value[:-1]:
        return {"$lines": value.split("\n")}
    if type(value) is list:
        return [with_lines(item) for item in value]
    if type(value) is not dict:
        return value
    tag = tag_of(value)
    if tag == "$file":
        return {tag: {**value[tag], "text": with_lines(value[tag]["text"])}}
    if tag and tag not in _TAGS_AROUND_VALUES:
        return value
    return {key: with_lines(item) for key, item in value.items()}


def with_plain_text(value: Json) -> Json:
    """A copy of a value or a whole document, without `$lines`."""
    if type(value) is list:
        return [with_plain_text(item) for item in value]
    if type(value) is not dict:
        return value
    if type(value.get("$lines")) is list and len(value) == 1:
        return "\n".join(value["$lines"])
    return {key: with_plain_text(item) for key, item in value.items()}
