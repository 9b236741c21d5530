"""The methods that change a list, a dict or a set in place."""

COLLECTION_MUTATORS = frozenset(
    {"append", "extend", "insert", "remove", "pop", "popitem", "clear", "sort", "reverse", "update"}
    | {"setdefault", "add", "discard"}
)
