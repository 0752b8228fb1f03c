"""Mistakes that a caller may want to tell apart."""

from kst.errors import KstError


class StorageError(KstError):
    """The log's file is at fault, not what was asked of it."""


class LockedError(StorageError):
    """Another connection is writing to the log."""


class NotFoundError(KstError):
    """There is no such student, class or question."""


class ForbiddenError(KstError):
    """The one who asks may not do this."""


class SharedNameError(KstError):
    """A name alone does not say which student is meant."""


class OutOfTurnError(KstError):
    """The request does not fit where the student is now."""
