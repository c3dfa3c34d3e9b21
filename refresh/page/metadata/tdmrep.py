"""A site's `/.well-known/tdmrep.json`, of the W3C's TDM Reservation Protocol."""

import re
from fnmatch import translate
from urllib.parse import unquote

import msgspec

RESERVATION = "tdm-reservation"

_MOST_RULES = 5000
_WILDCARD = re.compile(r"[*?[]")


class TdmRules:
    """What is not a list of rules reserves nothing."""

    def __init__(self, body: bytes) -> None:
        try:
            rules = msgspec.json.decode(body.decode("utf-8-sig", "replace"))
        except (msgspec.DecodeError, RecursionError):
            rules = []
        # The brackets around a lone rule are mandatory, but its meaning is plain without them.
        rules = rules[:_MOST_RULES] if isinstance(rules, list) else [rules]
        self._rules = [
            (_pattern(rule["location"]), rule.get(RESERVATION) in (1, "1"))
            for rule in rules
            if isinstance(rule, dict) and isinstance(rule.get("location"), str)
        ]

    def reserves(self, url: str) -> bool:
        """The first rule that matches decides."""
        target = unquote("/" + "".join(url.partition("#")[0].split("/", 3)[3:]))
        return next((reserved for pattern, reserved in self._rules if pattern.match(target)), False)


def _pattern(location: str) -> re.Pattern[str]:
    """As in robots.txt: a prefix, in which `*` is anything and a last `$` is the end."""
    pieces = location.removesuffix("$").split("*")
    glob = "*".join(_WILDCARD.sub(r"[\g<0>]", unquote(piece)) for piece in pieces)
    return re.compile(translate(glob if location.endswith("$") else f"{glob}*"))
