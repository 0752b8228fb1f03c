"""Mistakes that a caller may want to tell apart."""

from kst.errors import KstError


class NotFoundError(KstError):
    """There is no such student, class or question."""


class OutOfTurnError(KstError):
    """The request does not fit where the student is now."""
