"""A record as one line of JSON, in which crawled text stays text."""

import re
from typing import Any

import msgspec

# JSON leaves these bare, but terminals obey the first range and line readers split on the rest.
_BARE_IN_JSON = re.compile("[\x7f-\x9f\u2028\u2029]")


def json_line(value: Any) -> str:
    text = msgspec.json.encode(value).decode()
    return _BARE_IN_JSON.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
