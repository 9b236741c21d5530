"""Why a run doesn't start, and why a task failed."""


class Refusal(Exception):
    """The artifact, its source and the environment don't fit together. Nothing has run."""


class BadRequest(Refusal):
    """A mistake on the command line."""


def described(error: BaseException | None) -> str | None:
    """The exception, and the last line outside the libraries that led to it."""
    if error is None:
        return None
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    own = [
        frame
        for frame in frames
        if not any(part in frame.filename for part in ("/lib/python", "/leoflow_", "<"))
    ]
    return f"{type(error).__name__}: {error}" + (f"\nat {own[-1].filename}:{own[-1].lineno}" if own else "")
