"""Which certificates are trusted. Nothing turns the check off."""

import os
import ssl
import threading
from functools import lru_cache

import requests.utils

from .errors import FetchError
from .records import Cause

_BUNDLE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
# Beyond Python's own: RSA key exchange, and CBC with SHA-1. Like browsers it leaves out DHE, which
# old servers prefer and then offer with too small a key. The level keeps weak certificates out.
_BROWSER_CIPHERS = "ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:RSA+AESGCM:RSA+AES:!AESCCM:@SECLEVEL=2"
# For servers without RFC 5746. The ssl module names it from Python 3.12 on.
_OP_LEGACY_SERVER_CONNECT = 0x4
_building = threading.Lock()


def tls_context(ca_pem: str | None, legacy: bool = False) -> ssl.SSLContext:
    """Trusts the usual authorities, and those in `ca_pem` as well."""
    bundle = next(filter(None, map(os.environ.get, _BUNDLE_VARIABLES)), None)
    # A context takes tens of milliseconds to build, and every thread wants one at the start.
    with _building:
        return _context(bundle or requests.utils.DEFAULT_CA_BUNDLE_PATH, ca_pem, legacy)


@lru_cache(maxsize=32)
def _context(bundle: str, ca_pem: str | None, legacy: bool) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if legacy:
        context.set_ciphers(_BROWSER_CIPHERS)
        context.options |= _OP_LEGACY_SERVER_CONNECT
    context.set_alpn_protocols(["http/1.1"])
    # So that the intermediate certificate which a server fails to send is enough as its ca_file.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        if os.path.isdir(bundle):
            context.load_verify_locations(capath=bundle)
        else:
            context.load_verify_locations(cafile=bundle)
    except OSError:
        raise FetchError(Cause.TLS, f"cannot read the CA bundle {bundle}") from None
    if ca_pem is not None:
        try:
            # Bundles name their authorities in comments, which need not be ASCII.
            context.load_verify_locations(cadata=ca_pem.encode("ascii", "ignore").decode())
        except (ssl.SSLError, ValueError):
            raise FetchError(Cause.TLS, "the site's ca_file holds no PEM certificate") from None
    return context
