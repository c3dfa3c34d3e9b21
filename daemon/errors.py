"""Errors whose message is meant for the user, and is shown without a traceback."""


class RefreshdError(Exception):
    """The job failed. The message is one line that names the cause."""

    exit_status = 1


class UsageError(RefreshdError):
    """The call or a setting is wrong."""

    exit_status = 2
