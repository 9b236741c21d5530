"""Why a run doesn't start, and why a task failed."""


class Refusal(Exception):
    """The artifact, its source and the environment don't fit together. Nothing has run."""


class BadRequest(Refusal):
    """A mistake on the command line."""


def is_authors(file: str) -> bool:
    """Whether a frame's file is neither a library's nor ours."""
    return not any(part in file for part in ("/lib/python", "/leoflow_", "<"))


def described(error: BaseException | None) -> str | None:
    """The exception, and the last line outside the libraries that led to it."""
    if error is None:
        return None
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if is_authors(frame.filename)]
    return f"{type(error).__name__}: {error}" + (f"\nat {own[-1].filename}:{own[-1].lineno}" if own else "")
