"""Between a watch and the fields of its form, which spare the user Apprise's URLs."""

from collections.abc import Iterator
from typing import get_args
from urllib.parse import quote, urlencode

import msgspec
from werkzeug.datastructures import MultiDict

from ....refresh.arabic.fold import ascii_digits, without_direction_marks
from ...config.settings import ChangeKind, KindOfEdit, WatchSettings
from ...reading.selection import names
from ..forms import PAGE_KINDS
from ..problems import Problem

DIGESTS = {"hourly": "0 * * * *", "daily": "0 8 * * *", "weekly": "0 8 * * 0"}
CHOICES = {"kinds": get_args(ChangeKind), "page_kinds": PAGE_KINDS, "edits": get_args(KindOfEdit)}
# These are never put back into a form.
SECRET_FIELDS = ("telegram_token", "mail_password", "channel_url")
_MAIL_MODES = {"starttls": "mailtos", "ssl": "mailtos", "insecure": "mailto"}

Fields = MultiDict[str, str]


def fields_of(watch: WatchSettings, known_hosts: list[str]) -> Fields:
    is_usual = watch.digest in DIGESTS.values()
    fields = {
        "name": watch.name,
        "query": watch.query,
        "hosts": list(watch.hosts),
        "other_hosts": " ".join(host for host in watch.hosts if host not in known_hosts),
        "silent": "1" if watch.silent else None,
        "keep": list(watch.notify),
        "digest": watch.digest if is_usual else None,
        "other_digest": None if is_usual else watch.digest,
        "language": watch.language,
        "timezone": watch.timezone,
    } | {name: list(getattr(watch, name)) for name in CHOICES}
    return MultiDict({name: value for name, value in fields.items() if value})


def watch_of(form: Fields) -> WatchSettings:
    values = {
        "name": form.get("name", ""),
        "query": form.get("query"),
        "hosts": [*form.getlist("hosts"), *names(form.get("other_hosts", "").split())],
        "silent": "silent" in form,
        "notify": [*form.getlist("keep"), *_new_channels(form)],
        "digest": _typed(form, "other_digest") or form.get("digest"),
        "language": form.get("language", "en"),
        "timezone": form.get("timezone"),
    } | {name: form.getlist(name) for name in CHOICES}
    try:
        return msgspec.convert(values, WatchSettings)
    except msgspec.ValidationError:
        raise Problem("choice", "kinds") from None


def _new_channels(form: Fields) -> Iterator[str]:
    token, chat = _typed(form, "telegram_token"), ascii_digits(_typed(form, "telegram_chat"))
    if token and chat:
        yield f"tgram://{quote(token, safe=':')}/{quote(chat, safe='@')}"
    elif token or chat:
        raise Problem("telegram", "notify")
    to, server = _typed(form, "mail_to"), ascii_digits(_typed(form, "mail_server"))
    if to and server:
        yield _mail_url(form, to, server)
    elif to or server:
        raise Problem("mail", "notify")
    if url := _typed(form, "channel_url"):
        yield url


def _mail_url(form: Fields, to: str, server: str) -> str:
    user, password = _typed(form, "mail_user"), form.get("mail_password", "")
    addresses, mode = names(to.split()), form.get("mail_mode", "starttls")
    if mode not in _MAIL_MODES or not addresses or not all("@" in each for each in addresses):
        raise Problem("mail", "notify")
    if user and not password:
        raise Problem("mail_password", "notify")
    sender = _typed(form, "mail_from") or (user if "@" in user else addresses[0])
    query = {"from": sender, "to": ",".join(addresses), "mode": mode}
    query["smtp"] = server.rpartition(":")[0] or server
    login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
    place = quote(server, safe=":")
    return f"{_MAIL_MODES[mode]}://{login}{place}?{urlencode(query, quote_via=quote)}"


def _typed(form: Fields, name: str) -> str:
    return without_direction_marks(form.get(name, "")).strip()
