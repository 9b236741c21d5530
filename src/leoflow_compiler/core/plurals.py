"""A number with its noun."""


def counted(count: float, noun: str) -> str:
    return f"{count:.12g} {noun}{'' if count == 1 else 's'}"
