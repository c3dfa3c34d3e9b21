"""How a request ends without an answer."""

import http.client
import os
import re
import ssl

import requests
import urllib3.exceptions

from .records import Cause, Failed

_TRANSIENT = {
    Cause.DNS,
    Cause.CONNECTION,
    Cause.TLS,
    Cause.PROXY,
    Cause.DEADLINE,
    Cause.CUT_OFF,
    Cause.BAD_RESPONSE,
    Cause.ROBOTS_UNAVAILABLE,
    Cause.INTERNAL,
}
# OpenSSL's codes for a missing issuer and for self-signed certificates.
_UNKNOWN_ISSUER = {2, 18, 19, 20, 21}

_NO_COMMON_CIPHER = re.compile("HANDSHAKE_FAILURE|INSUFFICIENT_SECURITY|LEGACY_RENEG|DH_KEY_TOO")
_WRAPPERS = (requests.RequestException, urllib3.exceptions.HTTPError)

NETWORK_ERRORS = (OSError, http.client.HTTPException, urllib3.exceptions.HTTPError)


class FetchError(Exception):
    """The reason is shown to the user, so it never quotes a header or a proxy's credentials."""

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause
        self.failed = Failed(reason, cause, cause in _TRANSIENT)


class StaleConnection(Exception):
    """The server had given up on a kept-alive connection; that says nothing of its health."""


class Withdrawn(Exception):
    """The pool may no longer fetch."""


def may_want_older_ciphers(error: Exception) -> bool:
    """Of a failed handshake. Some servers send no alert, and just hang up."""
    reason = getattr(error, "reason", None) or ""
    hung_up = isinstance(error, ssl.SSLEOFError | ConnectionResetError)
    return hung_up or bool(_NO_COMMON_CIPHER.search(reason))


def _unwrapped(error: Exception) -> Exception:
    if isinstance(error, _WRAPPERS):
        for inner in (getattr(error, "reason", None), *error.args):
            if isinstance(inner, Exception):
                return _unwrapped(inner)
    return error


def explain(error: Exception) -> FetchError:
    """Put in words one of NETWORK_ERRORS that came before any answer."""
    error = _unwrapped(error)
    if isinstance(error, ssl.SSLCertVerificationError):
        reason = f"the certificate is not trusted: {error.verify_message.rstrip('.')}"
        if error.verify_code in _UNKNOWN_ISSUER:
            reason += "; give the missing certificate as ca_file under [[sites]]"
        return FetchError(Cause.TLS, reason)
    if isinstance(error, ssl.SSLError):
        detail = (getattr(error, "reason", None) or "connection closed").replace("_", " ").lower()
        return FetchError(Cause.TLS, f"TLS failed: {detail}")
    if isinstance(error, OSError) and error.errno:
        return FetchError(Cause.CONNECTION, os.strerror(error.errno).lower())
    if isinstance(error, OSError):
        return FetchError(Cause.CONNECTION, "the connection closed without an answer")
    return FetchError(Cause.BAD_RESPONSE, "the answer is not HTTP")
