"""What stays the same in a field's value when only the site's template or its servers change."""

import re
from datetime import datetime, timedelta
from urllib.parse import parse_qsl, unquote, urlsplit

from ...arabic.fold import fold_broadly

_WORD = re.compile(r"\w+")
_IMAGE_EXTENSION = re.compile(r"(?:\.(?:jpe?g|png|webp|avif|gif|jfif|bmp|svg))+(?![a-z\d])")
_SIZE = (
    r"\d{2,4}x\d{0,4}|[wh][-_]?\d{2,4}|\d{2,4}(?:w|px)|[1-4]x|scaled|e\d{13}|x{0,2}large|medium"
    r"|small|thumb(?:nail)?s?|full|orig(?:inal)?|big|lg|md|sm|xl|resized?|cropp?e?d?|(?:hq|mq|sd|maxres)?default"
)
_SIZE_AFFIX = re.compile(rf"^(?:{_SIZE})[-_]|(?:[-_@.~](?:{_SIZE}))+$")
# Folders and files that name a rendition, and not the picture.
_RENDITION = re.compile(rf"(?:{_SIZE}|v\d+|\w_.*,.*)")
_FINGERPRINT = re.compile(r"(?<=\w)\.[\da-f]{8,32}(?=\.\w+$|$)")
_VOLATILE_PARAMETER = re.compile(
    r"_|v|t|ts|cb|r|rnd|rand(?:om)?|ver|version|rev|time(?:stamp)?|(?:no)?cache\w*|bust\w*|sfvrsn"
    r"|\w*token|sig(?:nature)?|expires?|policy|key-pair-id|x-(?:amz|goog)-.*|(?:_wp)?nonce|refresh"
    r"|w|h|width|height|size|q|quality|fit|crop|resize|format|fm|auto|dpr|itok"
)
_FILE_NAME = re.compile(r"\.(?!php|aspx?$|ashx|jsp|cfm|do$|cgi|html?$)[a-z][a-z\d]{1,4}$")
_LONGEST_URL = 2000
_WIDEST_ZONE = timedelta(hours=14)


def image_key(url: str) -> str:
    """The picture's own name, whichever host, resizer or format serves it."""
    address = unquote(unquote(url[:_LONGEST_URL])).lower().partition("://")[2]
    path, _, query = address.partition("?")
    if files := list(_IMAGE_EXTENSION.finditer(address)):
        path, query = address[: files[-1].start()], ""
    steps = re.split(r"[/=]", path.rstrip("/"))
    names = (step for step in reversed(steps[1:]) if not _RENDITION.fullmatch(step))
    return _SIZE_AFFIX.sub("", _FINGERPRINT.sub("", next(names, ""))) + _lasting(query)


def attachment_key(url: str) -> str:
    """A file's path, and its query only where a script picks the file by that."""
    address = urlsplit(url[:_LONGEST_URL])
    path = _FINGERPRINT.sub("", unquote(address.path))
    return path if _FILE_NAME.search(path.lower()) else path + _lasting(address.query)


def _lasting(query: str) -> str:
    pairs = sorted(parse_qsl(query))
    return "".join(f"&{k}={v}" for k, v in pairs if not _VOLATILE_PARAMETER.fullmatch(k.lower()))


def author_key(author: str) -> str:
    names = ("".join(_WORD.findall(fold_broadly(name))) for name in author.split(";"))
    return " ".join(sorted(names))


def is_same_day(old: str, new: str) -> bool:
    """Whether two dates may be one, written with and without its time or in two zones."""
    if old[:10] == new[:10]:
        return True
    try:
        day, moment = map(datetime.fromisoformat, sorted((old, new), key=len))
    except ValueError:
        return False
    if moment.tzinfo is None or day.tzinfo is not None:
        return day == moment
    # A time in the publisher's own zone has their day. One in UTC may be a day off.
    late = moment.replace(tzinfo=None) - day
    return not moment.utcoffset() and -_WIDEST_ZONE <= late < timedelta(hours=36)
