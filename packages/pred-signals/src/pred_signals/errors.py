"""The root of every error that a user can cause."""


class PredError(Exception):
    """One line that names the file or option at fault, and the remedy."""
