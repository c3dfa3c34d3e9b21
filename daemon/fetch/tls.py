"""Which certificates are trusted. Nothing turns the check off."""

import os
import ssl
import threading
from functools import lru_cache

import requests.utils

from .errors import FetchError
from .records import Cause

_BUNDLE_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")
_building = threading.Lock()


def tls_context(ca_pem: str | None) -> ssl.SSLContext:
    """Trusts the usual authorities, and those in `ca_pem` as well."""
    bundle = next(filter(None, map(os.environ.get, _BUNDLE_VARIABLES)), None)
    # A context takes tens of milliseconds to build, and every thread wants one at the start.
    with _building:
        return _context(bundle or requests.utils.DEFAULT_CA_BUNDLE_PATH, ca_pem)


@lru_cache(maxsize=32)
def _context(bundle: str, ca_pem: str | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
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
