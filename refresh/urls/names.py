"""The words in a URL: what it calls its page, and whether it signs the reader out."""

import re
from functools import lru_cache
from urllib.parse import quote

_WORD = re.compile(r"[^\W_]+")
_SCRIPT = re.compile(r"\.(?:php\d?|aspx?|ashx|jspx?|cgi|cfm|pl|do|action|s?html?)$", re.IGNORECASE)
_ESCAPED = re.compile(r"(?:%[0-9A-Fa-f]{2})+")
_PARTS = re.compile(r"[/?&=;:.]")
_SIGN_OUT = (
    "log ?(?:out|off)",
    "sign ?(?:out|off)",
    "d[eé]connexion",
    "abmelden",
    "تسجيل (?:ال)?خروج",
    "خروج المستخدم",
    "[إا]نهاء الجلسة",
)
_LOGS_OUT = re.compile(
    r"(?:(?:users?|member|account|customer|do|wp|my|auth|saml|sso) ?)?"
    rf"(?:{'|'.join(_SIGN_OUT)})(?: ?(?:user|page|action|handler|now))?"
)
# A part of each of those as it stands in a URL, so that most URLs need not be taken apart.
_HINTS = ("out", "off", "connexion", "melden", quote("خروج").lower(), quote("الجلسة").lower())


def words(text: str) -> str:
    """Without punctuation or case, so that a title and its slug come out alike."""
    return " ".join(_WORD.findall(text.casefold()))


def decoded(part: str) -> str:
    return _unescaped(part) if "%" in part or "+" in part else part


@lru_cache(maxsize=512)
def _unescaped(part: str) -> str:
    """As `unquote_plus` does it, which goes a byte at a time."""
    return _ESCAPED.sub(_unescape, part.replace("+", " "))


def _unescape(run: re.Match[str]) -> str:
    return bytes.fromhex(run[0].replace("%", "")).decode(errors="backslashreplace")


def split(url: str) -> tuple[list[str], list[tuple[str, str]]]:
    """A resolved URL's path segments, and the name and value of each parameter, decoded."""
    address, _, query = url.partition("?")
    segments = [decoded(segment) for segment in address.split("/")[3:] if segment]
    pairs = (parameter.partition("=") for parameter in query.split("&") if parameter)
    return segments, [(decoded(name), decoded(value)) for name, _, value in pairs]


def is_script(segment: str) -> bool:
    return _SCRIPT.search(segment) is not None and not segment.lower().endswith(("html", "htm"))


def page_name(url: str) -> str:
    """The words by which a URL names its page: its last segment, or a script's longest value."""
    segments, parameters = split(url)
    if segments and not is_script(segments[-1]):
        return words(_SCRIPT.sub("", segments[-1]))
    return max((words(value) for _, value in parameters), key=len, default="")


def logs_out(url: str, label: str | None = None) -> bool:
    """Whether a link ends the session. A story whose slug or headline has the word does not."""
    if label and (_LOGS_OUT.fullmatch(words(label)) or words(label) == "خروج"):
        return True
    if not any(map(url.lower().__contains__, _HINTS)):
        return False
    parts = _PARTS.split(decoded("".join(url.split("/", 3)[3:])))
    return any(len(part) < 40 and _LOGS_OUT.fullmatch(words(part)) for part in parts)
