"""The token that writes need, and what is signed with it: links, cookies and forms."""

import hashlib
import hmac
import logging
import secrets
import time
from pathlib import Path

from itsdangerous import BadSignature, TimestampSigner

from ..config.settings import DAY, Settings
from ..errors import RefreshdError
from ..store.private_files import own_folder, write_private

log = logging.getLogger(__name__)

TOKEN_FILE = "web-token"
LINK_LIFETIME, SESSION_LIFETIME = 600, int(30 * DAY)
_USED_LINKS = "used-links"


def write_token(settings: Settings) -> str | None:
    """`web.token`, or else the one that was made. None where this user may not read that."""
    if settings.web.token:
        return settings.web.token
    path = Path(settings.store, TOKEN_FILE)
    try:
        # One that others can read, as after a careless copy, is no secret.
        return None if path.stat().st_mode & 0o077 else path.read_text("ascii").strip() or None
    except (OSError, ValueError):
        return None


def make_token(settings: Settings) -> None:
    """If there is none. A user who may not read the present one leaves it alone."""
    path = Path(settings.store, TOKEN_FILE)
    try:
        if write_token(settings) is None:
            if path.exists():
                path.read_bytes()
            write_private(path, f"{secrets.token_urlsafe(32)}\n".encode())
            if write_token(settings) is None:
                log.warning("the dashboard is read-only: %s cannot be private; set web.token", path)
    except OSError as error:
        log.warning(
            "the dashboard is read-only: cannot keep a token in %s: %s", path, error.strerror
        )


def sign_in_link(settings: Settings, dashboard: str) -> str:
    if (token := write_token(settings)) is None:
        raise RefreshdError(
            f"cannot read {Path(settings.store, TOKEN_FILE)}; run this as the dashboard's user, "
            "with its settings"
        )
    return f"{dashboard}sign-in?code={Keys(token, settings.store).link_code()}"


class Keys:
    """All that it has signed is void once the token changes."""

    def __init__(self, token: str, store: str) -> None:
        self.token, self._store = token, store

    def link_code(self) -> str:
        return self._sign("link")

    def redeem(self, code: str) -> bool:
        """True only once for a code, whichever process is asked, and through restarts."""
        if (nonce := self._check("link", code, LINK_LIFETIME)) is None:
            return False
        try:
            folder = own_folder(self._store, _USED_LINKS)
            for mark in folder.iterdir():
                if mark.stat().st_mtime < time.time() - DAY:
                    mark.unlink(missing_ok=True)
            (folder / nonce).touch(exist_ok=False)
        except OSError:
            return False
        return True

    def session(self) -> str:
        return self._sign("session")

    def knows_session(self, cookie: str) -> bool:
        return self._check("session", cookie, SESSION_LIFETIME) is not None

    @property
    def form_key(self) -> str:
        """Each form carries it, and a page of another site cannot learn it."""
        return hmac.new(self.token.encode(), b"form", hashlib.sha256).hexdigest()

    def _sign(self, purpose: str) -> str:
        return self._signer(purpose).sign(secrets.token_hex(12)).decode()

    def _check(self, purpose: str, signed: str, lifetime: int) -> str | None:
        try:
            return self._signer(purpose).unsign(signed, lifetime).decode()
        except BadSignature:
            return None

    def _signer(self, purpose: str) -> TimestampSigner:
        return TimestampSigner(self.token, salt=purpose, digest_method=hashlib.sha256)
