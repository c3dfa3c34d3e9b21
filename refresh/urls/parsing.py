"""URLs: the address to request, as a browser makes it, and the key that identifies a page."""

import re
import string
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import quote

from ada_url import join_url, normalize_url

from ..arabic.fold import ascii_digits
from .tracking import without_tracking

__all__ = [
    "InvalidUrl",
    "parse_host",
    "parse_seed",
    "registered_domain",
    "resolve",
    "route_of",
    "site_of",
    "url_key",
    "without_tracking",
]

# Invisible characters that come along when an address is copied out of right-to-left text. The
# half-space (U+200C) is not among them: it is part of Persian words, so of Persian paths.
_MARKS = (
    "\N{ZERO WIDTH SPACE}\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}\N{ARABIC LETTER MARK}"
    "\N{WORD JOINER}\N{ZERO WIDTH NO-BREAK SPACE}"
) + "".join(map(chr, [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]))
_PADDING = "".join(map(chr, range(0x21))) + _MARKS + "\N{NO-BREAK SPACE}"
_TYPED_PADDING = _PADDING + "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
_QUOTES = {'"': '"', "'": "'", "<": ">", "«": "»", "“": "”"}

_ADDRESS_OR_PORT = re.compile(r"^(?:[a-z]+://)?[\d.]+(?=:|$)|:\d+$")
_MARK = re.compile(f"[{_MARKS}]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_AUTHORITY = re.compile(r"([A-Za-z]+)://(?:[^/?#]*@)?([^/?#]*)([^#]*)")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?!\d+(?:[/?#]|$))")
_HOST_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?")
_ESCAPES = re.compile(r"%(?:[0-9A-Fa-f]{2})?")
# An escape that is not already the upper-case form of a byte outside ASCII.
_ODD_ESCAPE = re.compile(r"%(?![89A-F][0-9A-F])")
# What a URL must have for its key to differ from it, past the host.
_NOT_PLAIN = re.compile(r"[?#;(%](?<!%(?=[89A-F][0-9A-F]))")
# The unreserved characters, and the punctuation that sites escape or not as they please.
_NEEDS_NO_ESCAPE = frozenset(string.ascii_letters + string.digits + "-._~!()*,:@[]|")
_ROUTE = re.compile(r"#!?/.+")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


class InvalidUrl(ValueError):
    """The text names nothing that can be fetched. The message is the reason."""


def resolve(reference: str | bytes, base: str | None = None, encoding: str = "utf-8") -> str:
    """The address to request: absolute, ASCII, http(s), with no fragment or credentials.

    `encoding` is that of the linking page, in which browsers send the query. Bytes, as of a
    `Location` header, are requested as they came, whatever their encoding.
    """
    if isinstance(reference, bytes):
        reference = _HIGH_BYTE.sub(lambda byte: b"%%%02X" % byte[0][0], reference).decode()
    elif not reference.isascii():
        reference = _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", reference.strip(_PADDING))
        if "?" in reference:
            reference = _encode_query(reference, encoding)
    try:
        url = normalize_url(reference) if base is None else join_url(base, reference)
    except ValueError:
        raise InvalidUrl("not a valid URL") from None
    if not url.startswith(("https://", "http://")):
        raise InvalidUrl(f"only http and https are fetched, not {url.partition(':')[0][:20]}")
    if "@" in url and (parts := _AUTHORITY.match(url)):
        return f"{parts[1]}://{parts[2]}{parts[3]}"
    return url.partition("#")[0]


def route_of(reference: str) -> str:
    """The fragment, if it is one by which a single-page app names a page: `#/news/1`."""
    fragment = reference[reference.find("#") :] if "#" in reference else ""
    if not _ROUTE.match(fragment):
        return ""
    return quote(fragment.strip(_PADDING), string.punctuation, errors="replace")


def _encode_query(reference: str, encoding: str) -> str:
    if encoding.lower().startswith("utf"):
        return reference

    def escape(character: re.Match[str]) -> str:
        try:
            data = character[0].encode(encoding, "xmlcharrefreplace")
        except LookupError:
            data = character[0].encode()
        return "".join(chr(b) if chr(b).isdecimal() else f"%{b:02X}" for b in data)

    path, mark, query = reference.partition("#")[0].partition("?")
    return path + mark + _NOT_ASCII.sub(escape, query)


def parse_seed(typed: str) -> str:
    """The address that a person meant: a URL or a bare domain, perhaps pasted with stray marks."""
    text = _unwrap(typed)
    return _parse_address(text) + route_of(text)


def _parse_address(text: str) -> str:
    if not text:
        raise InvalidUrl("the URL is empty")
    if _SCHEME.match(text) and not is_address(text):
        url = resolve(text)
        if not is_address(host := _host(url)) and not _HOST_NAME.fullmatch(host):
            raise InvalidUrl("not a valid host name")
        return url
    if text.startswith(("/", ".", "\\")) and not text.startswith("//"):
        raise InvalidUrl("a path with no host")
    if "@" in text.partition("/")[0]:
        raise InvalidUrl("an e-mail address, or a URL that lacks its http:// or https://")
    if ":" in text and is_address(text) and not text.startswith("["):
        text = f"[{text}]"
    text = text.removeprefix("//")
    host = _host(resolve(f"http://{text}"))
    if host == "localhost" or host.endswith(".localhost"):
        return resolve(f"http://{text}")
    if is_address(host):
        # A browser reads "2024" or "3.5" as an IPv4 address; in a list of sites it is a mistake.
        if not text.startswith((host, "[")):
            raise InvalidUrl("not a URL or a domain name")
        return resolve(f"http://{text}")
    if "." not in host.rstrip(".") or not _HOST_NAME.fullmatch(host):
        raise InvalidUrl("not a URL or a domain name")
    plain = site_of(resolve(f"https://{text}")).endswith(":80")
    return resolve(f"{'http' if plain else 'https'}://{text}")


def _unwrap(typed: str) -> str:
    text = _MARK.sub("", typed).strip(_TYPED_PADDING).strip()
    if len(text) > 1 and _QUOTES.get(text[0]) == text[-1]:
        text = text[1:-1].strip()
    # An Arabic keyboard types an IP address or a port in its own digits.
    return re.sub(
        r"^(?:[a-z]+://)?(?:[\d.]+|[^/:]+)(?::\d+)?(?=[/?#]|$)",
        lambda authority: _ADDRESS_OR_PORT.sub(lambda n: ascii_digits(n[0]), authority[0]),
        text,
    )


def parse_host(typed: str) -> str:
    """A host or URL as a person types it, in the form that `site_of` gives."""
    text = _unwrap(typed)
    # Unlike a seed, a host may be a single label: a name on an intranet, or a suffix.
    if re.fullmatch(r"[^\W\d][\w-]*(?::\d+)?", text):
        return site_of(resolve(f"https://{text}"))
    return site_of(parse_seed(text))


def site_of(url: str) -> str:
    """The host without `www.`, and the port unless it is the default: the unit of politeness."""
    return _split(url)[0]


def _split(url: str) -> tuple[str, str]:
    """A resolved URL's site, and its path and query."""
    parts = _AUTHORITY.match(url)
    if parts is None:
        raise InvalidUrl("not an absolute URL")
    return _site(parts[1], parts[2]), parts[3]


@lru_cache(maxsize=4096)
def _site(scheme: str, authority: str) -> str:
    site = authority.lower().removesuffix(_DEFAULT_PORTS.get(scheme.lower(), ""))
    host = _without_port(site)
    return re.sub(r"^(?:www\.(?=.))+", "", host.rstrip(".") or host) + site[len(host) :]


def _without_port(site: str) -> str:
    return site if site.endswith("]") else site.rpartition(":")[0] or site


def _host(url: str) -> str:
    return _without_port(url.split("/", 3)[2])


def is_address(host: str) -> bool:
    try:
        ip_address(host.strip("[]"))
    except ValueError:
        return False
    return True


def url_key(url: str) -> str:
    """What identifies the page at a resolved URL. It is itself a URL, but never one to request."""
    site, target = _split(url)
    scheme = "http" if site.endswith(":443") else "https"
    if not _NOT_PLAIN.search(url):
        return f"{scheme}://{site}{target or '/'}"
    if _ODD_ESCAPE.search(target):
        target = _ESCAPES.sub(_normal_escape, target)
    path, _, query = without_tracking(target).partition("?")
    # Parameters of one name keep their order, which can matter; that of the names does not.
    parameters = [parameter for parameter in query.replace("%20", "+").split("&") if parameter]
    parameters.sort(key=lambda parameter: parameter.partition("=")[0])
    path = path.replace("%27", "'") or "/"
    query = f"?{'&'.join(parameters)}" if parameters else ""
    return f"{scheme}://{site}{path}{query}{route_of(url)}"


def _normal_escape(escape: re.Match[str]) -> str:
    if escape[0] == "%":
        return "%25"
    character = chr(int(escape[0][1:], 16))
    return character if character in _NEEDS_NO_ESCAPE else escape[0].upper()


@lru_cache(maxsize=4096)
def registered_domain(site: str) -> str:
    """The domain that a site's owner registered, by the public suffix list that `tld` ships."""
    host = _without_port(site)
    if is_address(host):
        return host
    from tld import get_fld  # 80 ms to import, and only the `domain` scope needs it

    labels = host.split(".")
    # The list spells international suffixes in their own script.
    readable = ".".join(map(_from_punycode, labels))
    domain = get_fld(f"http://{readable}", fail_silently=True)
    return ".".join(labels[-(domain.count(".") + 1 if domain else 2) :])


def _from_punycode(label: str) -> str:
    try:
        return label[4:].encode().decode("punycode") if label.startswith("xn--") else label
    except UnicodeError:
        return label
