"""A connection to PostgreSQL that never waits for ever, and whose errors are one line."""

import threading
from collections.abc import Sequence
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from ...config.targets import TargetUrl
from ...fetch.deadline import Deadline
from ..sync.target import ANSWER_TIMEOUT, CONNECT_TIMEOUT, LOCK_TIMEOUT, TargetError

# Each is set where the server has it. The keepalives free the lock of a machine that has died.
_SETTINGS = {
    "lock_timeout": f"{LOCK_TIMEOUT}s",
    "tcp_keepalives_idle": "30",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "3",
    "default_toast_compression": "lz4",  # the default, pglz, takes half of a load's time
    "jit": "off",
}
_SET = """
    SELECT set_config(name, value, false)
    FROM pg_settings JOIN unnest(%s::text[], %s::text[]) AS wanted (name, value) USING (name)
    WHERE enumvals IS NULL OR value = ANY(enumvals)
"""


class LockTimeout(TargetError):
    pass


class Connection:
    def __init__(self, url: TargetUrl) -> None:
        try:
            given = conninfo_to_dict(url.whole)
        except psycopg.Error:
            # Its message may quote a part of the password.
            raise TargetError("its URL has an option that PostgreSQL does not know") from None
        defaults = {"connect_timeout": CONNECT_TIMEOUT, "fallback_application_name": "refreshd"}
        parameters: dict[str, Any] = defaults | given | {"client_encoding": "UTF8"}
        try:
            # A plan that was prepared while the tables were small would go on scanning them.
            self._connection = psycopg.connect(
                autocommit=True, prepare_threshold=None, **parameters
            )
        except psycopg.Error as error:
            raise TargetError(_first_line(error)) from None
        self.run(_SET, (list(_SETTINGS), list(_SETTINGS.values())))

    def run(self, statement: Any, values: Sequence[Any] | None = None) -> psycopg.Cursor[Any]:
        deadline = Deadline(ANSWER_TIMEOUT)
        timer = threading.Timer(ANSWER_TIMEOUT, deadline.expire)
        timer.daemon = True
        try:
            deadline.watch(self._connection.fileno())
            timer.start()
            return self._connection.execute(statement, values)
        except psycopg.errors.LockNotAvailable:
            raise LockTimeout("another session keeps refreshd's tables or rows locked") from None
        except psycopg.Error as error:
            silent = f"no answer within {ANSWER_TIMEOUT} s"
            raise TargetError(silent if deadline.expired else _first_line(error)) from None
        finally:
            timer.cancel()
            deadline.watch(None)

    def close(self) -> None:
        self._connection.close()


def _first_line(error: psycopg.Error) -> str:
    """The rest may quote a row."""
    return " ".join(str(error).partition("\n")[0].split())[:400]
