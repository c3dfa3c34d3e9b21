"""What a setting's value must mean, beyond its type.

Each function returns the value in the form the rest of refreshd expects, or raises ValueError.
A message never repeats a value that may hold a secret.
"""

import codecs
import ipaddress
import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from ...refresh.arabic.fold import ascii_digits
from ...refresh.urls.parsing import parse_seed
from .patterns import compile_pattern
from .shards import parse_shard
from .sites import parse_host_pattern
from .spelling import choose
from .targets import parse_target

POLICIES = ("curve", "bound", "poisson", "adaptive", "uniform")
SECRETS = {
    "web.token",
    "webhooks.url",
    "webhooks.secret",
    "watches.notify",
    "sinks.url",
    "sites.headers",
    "sites.cookies",
    "sites.proxy",
}
# Besides secrets and paths, what differs between daemons that share a settings file.
PER_DAEMON = {"crawl.shard", "web.listen"}
_ISO_639_1 = """
    aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de
    dv dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia
    id ie ig ii ik io is it iu ja jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo
    lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl
    ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk
    tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
"""
_HTTP_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")  # RFC 9110, section 5.6.2


def with_environment(text: str) -> str:
    """Put in the value of each "${NAME}"."""

    def value(reference: re.Match[str]) -> str:
        if not (found := os.environ.get(reference[1])):
            raise ValueError(f"the environment variable {reference[1]} is not set")
        return found

    return re.sub(r"\$\{([A-Za-z_]\w*)\}", value, text)


def split_listen(address: str) -> tuple[str, int]:
    """The host, without brackets, and the port of a checked `web.listen`."""
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listen(text: str) -> str | None:
    text = ascii_digits(text).lower()
    if text in ("off", "false"):
        return None
    found = re.fullmatch(r"(?:http://)?((\[[0-9a-f:.]+\]|[a-z0-9.-]+):(\d{1,5}))/?", text)
    if not found or int(found[3]) > 65535:
        raise ValueError('must be HOST:PORT, as "127.0.0.1:8640" or "[::1]:8640", or "" for off')
    if re.fullmatch(r"\[.*|[\d.]+", found[2]):
        _address(found[2])
    return found[1]


def _host_header(text: str) -> str:
    host = re.sub(r"^https?://|/$", "", text.lower())
    if not re.fullmatch(r"(\[[0-9a-f:.]+\]|[\w.-]+)(:\d+)?", host):
        raise ValueError('must be a host name, as "crawler.example"')
    name, colon, port = host.partition(":")
    return name.encode("idna").decode() + colon + port


def _seed(text: str) -> str:
    if re.search(r"[\s,]https?://", text.partition("?")[0]):
        raise ValueError('holds several addresses; list them as ["...", "..."]')
    return parse_seed(text)


def _language(text: str) -> str:
    code = re.split("[-_]", text.lower())[0]
    if code not in _ISO_639_1.split():
        raise ValueError(f'"{text}" is not a two-letter language code, such as "ar"')
    return code


def _network(text: str) -> str:
    try:
        return str(ipaddress.ip_network(ascii_digits(text), strict=False))
    except ValueError:
        raise ValueError(f'"{text}" is not an address or a network such as "10.0.0.0/8"') from None


def _address(text: str) -> str:
    try:
        return str(ipaddress.ip_address(ascii_digits(text).strip("[]")))
    except ValueError:
        raise ValueError(f'"{text}" is not an IP address') from None


def _resolution(pair: tuple[str, str]) -> tuple[str, str]:
    name = pair[0].lower().removeprefix("*").removesuffix(".")
    if not re.fullmatch(r"\.?[\w-]+(\.[\w-]+)*", name):
        raise ValueError(f'"{pair[0]}" is not a host name or a ".suffix"')
    # A site's www. twin may have another address, so the name is kept whole.
    dot = "." if name.startswith(".") else ""
    return dot + name.removeprefix(".").encode("idna").decode(), _address(pair[1])


def _contact(text: str) -> str:
    if text.isascii():
        return text
    if "@" in text or " " in text:
        raise ValueError("goes in an HTTP header: give a URL, or an e-mail address in ASCII")
    return parse_seed(text)


def _policy(text: str) -> str:
    if re.fullmatch(r"[A-Za-z_][\w.]*:[A-Za-z_]\w*", text):
        return text
    try:
        return choose(text, POLICIES)
    except ValueError as error:
        raise ValueError(f'{error} (or "module:Class" for one of your own)') from None


def _pattern(text: str) -> str:
    if re.search(r"[,\N{ARABIC COMMA}]\s+[/*]", text):
        raise ValueError('holds several patterns; list them as ["...", "..."]')
    compile_pattern(text)
    return text


def _selector(text: str) -> str:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("<p>").css(text)
    except SelectolaxError:
        raise ValueError(f'"{text}" is not a CSS selector, such as "div.story"') from None
    return text


def _charset(text: str) -> str:
    try:
        b"a".decode(codecs.lookup(text).name, "replace")
    except (LookupError, ValueError):
        raise ValueError(f'"{text}" is not a character set, such as "windows-1256"') from None
    return text.lower()


def _header(pair: tuple[str, str]) -> tuple[str, str]:
    name, value = pair
    if not _HTTP_TOKEN.fullmatch(name):
        raise ValueError("a name may hold only Latin letters, digits and signs such as - and _")
    if not value.isascii():
        raise ValueError(f"the value of {name} must be ASCII; percent-encode the rest")
    return pair


def _cookie(pair: tuple[str, str]) -> tuple[str, str]:
    name, value = _header(pair)
    if ";" in value:
        raise ValueError(f'the value of {name} holds ";"; give each cookie its own entry')
    return pair


def _token(text: str) -> str:
    if not text.isascii():
        raise ValueError("goes in an HTTP header, so it must be ASCII")
    return text


def _web_address(text: str, example: str) -> str:
    try:
        parts = urlsplit(text)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or " " in text:
        raise ValueError(f'must be an http or https URL, as "{example}"')
    return text


def _proxy(text: str) -> str:
    return _web_address(text if "://" in text else f"http://{text}", "http://proxy.example:3128")


def _file(path: str) -> str:
    if not os.path.isfile(path):
        raise ValueError(f"there is no file {path}")
    return path


def _keyword(text: str) -> str:
    from ...refresh.search.query import phrase_of  # only settings with keywords pay for the import

    if not phrase_of(text).words:
        raise ValueError(f'"{text}" has no letter or digit, so no change could hold it')
    return text


def _query(text: str) -> str:
    from ...refresh.search.query import InvalidQuery, parse_query

    try:
        parse_query(text)
    except InvalidQuery as error:
        raise ValueError(str(error)) from None
    return text


def _channel(text: str) -> str:
    """Only its outline, since Apprise is slow to import. `check` and `run` ask Apprise too."""
    if re.search(r"[\s,]\w+://", text.partition("?")[0]):
        raise ValueError('holds several addresses; list them as ["...", "..."]')
    if not re.match(r"[A-Za-z][A-Za-z0-9]*://.", text):
        raise ValueError(
            'must be a whole Apprise URL, as "mailtos://USER:PASSWORD@mail.example?to=ADDRESS" '
            'or "tgram://BOT_TOKEN/CHAT_ID"'
        )
    return text


def _rank(value: int | str) -> int | str:
    if isinstance(value, int) and value < 0:
        raise ValueError("must be a rank from 0 up, or a machine's name")
    return value


MEANINGS: dict[str, Callable[[Any], Any]] = {
    "crawl.seeds": _seed,
    "crawl.languages": _language,
    "crawl.shard": lambda text: str(parse_shard(text)),
    "fetch.contact": _contact,
    "fetch.allow_networks": _network,
    "fetch.resolve": _resolution,
    "refresh.policy": _policy,
    "web.listen": _listen,
    "web.token": _token,
    "web.allow_hosts": _host_header,
    "sites.host": parse_host_pattern,
    "sites.include": _pattern,
    "sites.exclude": _pattern,
    "sites.always_fetch": _pattern,
    "sites.content_selector": _selector,
    "sites.ignore_selectors": _selector,
    "sites.charset": _charset,
    "sites.headers": _header,
    "sites.cookies": _cookie,
    "sites.proxy": _proxy,
    "sites.ca_file": _file,
    "sites.render_hosts": parse_host_pattern,
    "sites.ranks": _rank,
    "recrawls.host": parse_host_pattern,
    "recrawls.pattern": _pattern,
    "webhooks.url": lambda text: _web_address(text, "https://hooks.example/refreshd"),
    "webhooks.hosts": parse_host_pattern,
    "webhooks.keywords": _keyword,
    "watches.query": _query,
    "watches.hosts": parse_host_pattern,
    "watches.notify": _channel,
    "sinks.url": lambda text: parse_target(text).whole,
    "sinks.hosts": parse_host_pattern,
    "sinks.languages": _language,
}
