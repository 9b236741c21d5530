"""Why a run doesn't start."""


class Refusal(Exception):
    """The artifact, its source and the environment don't fit together. Nothing has run."""


class BadRequest(Refusal):
    """A mistake on the command line."""
