"""URL patterns, for `include`, `exclude` and re-crawls. config.toml gives the syntax."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

# What no one writes in a glob: ^ first, a backslash, .* or .+, a|b, (?, [a-z], [^ or {4}.
# The .* of "*.*" is a glob's, unless that first star is itself the end of a .* or a repeat.
_REGEX_SIGNS = re.compile(
    r"^\^|\\|(?<!\*)\.\*|[])]\*\.\*|\.\+|\||\(\?|\[\^|\[\w+-\w+\]|\{\d+,?\d*\}"
)
_SCHEME = re.compile(r"(?:https?|http\*|\*)://", re.IGNORECASE)
_URL = re.compile(r"([a-z]+://)?([^/?]*)(.*)", re.DOTALL)


class _Address(NamedTuple):
    url: str  # as requested
    readable: str  # the same, with escapes decoded
    host: str  # without www.
    target: str  # path and query, decoded


Matcher = Callable[[_Address], object]


def url_matches(pattern: str, url: str) -> bool:
    return bool(compile_pattern(pattern)(_address(url)))


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str) -> Matcher:
    """Raises ValueError for a pattern that could match nothing."""
    if pattern.startswith("re:") or _REGEX_SIGNS.search(pattern):
        return _regex(pattern.removeprefix("re:"))
    if "#" in pattern:
        raise ValueError(f'"{pattern}" can match nothing: URLs are kept without their #fragment')
    if pattern.startswith("!"):
        raise ValueError(f'"{pattern}": there is no "!"; list the pattern under exclude')
    if pattern.startswith("/") and not pattern.startswith("//"):
        from_root = _glob(pattern)
        return lambda address: from_root(address.target)
    if scheme := _SCHEME.match(pattern) or re.match("//", pattern):
        try:
            return _whole_url(pattern[scheme.end() :])
        except UnicodeError:
            raise ValueError(f'"{pattern}" does not start with a valid host name') from None
    anywhere = _glob(pattern if pattern.startswith("*") else f"*{pattern}", "*" in pattern)
    if re.match(r"[^/?=]*[.:]", pattern):  # "news.example/sport" or "index.php"
        with suppress(UnicodeError):  # what cannot be a host's name is only looked for in the path
            whole = _whole_url(pattern)
            return lambda address: anywhere(address.target) or whole(address)
    return lambda address: anywhere(address.target)


def _regex(source: str) -> Matcher:
    try:
        search = re.compile(source).search
    except (re.error, OverflowError) as error:
        raise ValueError(
            f'"{source}" reads as a regular expression, but is not a valid one: {error}'
        ) from None
    return lambda address: search(address.target) or search(address.readable) or search(address.url)


def _whole_url(pattern: str) -> Matcher:
    name, slash, rest = pattern.partition("/")
    name, port = re.findall(r"(.*?)(:[0-9*]+)?\Z", name, re.DOTALL)[0]
    labels = name.lower().removeprefix("www.").split(".")
    name = ".".join(label if label.isascii() else label.encode("idna").decode() for label in labels)
    # "*.news.example" covers news.example too, as it does for a host.
    subdomains = r"(?:.*\.)?" if name.startswith("*.") else ""
    literal = re.escape(name.removeprefix("*.") + port).replace(r"\*", ".*")
    host = re.compile(rf"{subdomains}{literal}(?::\d+)?").fullmatch
    target = _glob(slash + rest)
    return lambda address: host(address.host) and target(address.target)


def _glob(pattern: str, whole_word: bool | None = None) -> Callable[[str], object]:
    """Match from the start: * is any text, a last $ is the end, and the rest is literal."""
    first, *others = (re.escape(_readable(part)) for part in pattern.removesuffix("$").split("*"))
    if pattern.endswith("$"):
        end = r"\Z"
    elif pattern[-1:].isalnum() and (bool(others) if whole_word is None else whole_word):
        end = r"(?![^\W_])"  # "*.js" is not meant for .json
    else:
        end = ""
    # Atomic groups keep a pattern with many stars linear in the length of the URL.
    middle = "".join(f"(?>.*?{part})" for part in others[:-1])
    last = f".*?{others[-1]}" if others else ""
    return re.compile(first + middle + last + end, re.DOTALL).match


@lru_cache(maxsize=64)
def _address(url: str) -> _Address:
    scheme, host, target = next(_URL.finditer(url)).groups("")
    target = _readable(target) or "/"
    return _Address(url, scheme + host + target, host.removeprefix("www."), target)


def _readable(text: str) -> str:
    if "%" not in text:
        return text
    # A windows-1256 page links with a UTF-8 path and a query in its own encoding.
    return "?".join(_decoded(unquote_to_bytes(part)) for part in text.split("?"))


def _decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("windows-1256")
