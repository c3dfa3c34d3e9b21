"""Listing, checking and saving watches."""

import secrets
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import asdict, replace

from ....refresh.arabic.fold import without_direction_marks
from ...api import NotFound
from ...config.cron import crontab, time_zone
from ...config.settings import WatchSettings
from ...config.sites import parse_host_pattern
from ...control.commands import DropWatch, SaveWatch
from ...errors import UsageError
from ...fetch.addresses import AddressGuard
from ...reading.matching import query_matcher
from ...sinks.watches.alerts import ChannelStanding, standings
from ...store.database import snapshot
from ...store.saved.watches import SavedWatch, is_reference
from ..problems import Problem
from ..reader import reader
from .submitting import submit

LONGEST_NAME, MOST_CHANNELS, MOST_WATCHES = 80, 10, 200


class WatchReport(Struct, frozen=True):
    name: str
    editable: bool  # false for a watch of the settings file
    settings: WatchSettings  # no channel's URL is in it
    next_digest: str | None
    channels: list[ChannelStanding]


def reports() -> list[WatchReport]:
    read = reader()
    with snapshot(read.db):
        found = standings(read.db, read.settings.store, read.settings.watches, read.now)
        watches = read.watches()
    return [
        WatchReport(w.name, isinstance(w, SavedWatch), _shown(w), each.next_digest, each.channels)
        for w, each in zip(watches, found, strict=True)
    ]


def report(name: str) -> WatchReport:
    if found := next((each for each in reports() if each.name == name), None):
        return found
    raise _unknown(name)


def watch_named(name: str) -> WatchSettings:
    if found := next((each for each in reader().watches() if each.name == name), None):
        return found
    raise _unknown(name)


def saved_watch(name: str) -> SavedWatch:
    if not isinstance(watch := watch_named(name), SavedWatch):
        raise Problem("configured", status=409)
    return watch


def save(wanted: WatchSettings, earlier: SavedWatch | None) -> str:
    """`notify` has new URLs, and the references of channels to keep. Returns the name."""
    watch = _checked(wanted)
    names = [each.name for each in reader().watches()]
    if watch.name in names and not (earlier and earlier.name == watch.name):
        raise Problem("name_taken", "name", 409)
    if not earlier and len(names) >= MOST_WATCHES:
        raise Problem("too_many", "name", most=MOST_WATCHES)
    if len(notify := dict.fromkeys(map(str.strip, watch.notify))) > MOST_CHANNELS:
        raise Problem("too_many", "notify", most=MOST_CHANNELS)
    kept = tuple(each for each in notify if earlier and each in earlier.notify)
    channels = tuple(_channels([each for each in notify if each not in kept]))
    identity = earlier.id if earlier else secrets.token_hex(8)
    submit(SaveWatch(SavedWatch(**asdict(replace(watch, notify=kept)), id=identity), channels))
    return watch.name


def drop(name: str) -> None:
    submit(DropWatch(saved_watch(name).id))


def _checked(watch: WatchSettings) -> WatchSettings:
    name = " ".join(without_direction_marks(watch.name).split())
    # It becomes a step of a URL's path.
    if not name.strip(".") or "/" in name or len(name) > LONGEST_NAME or not name.isprintable():
        raise Problem("watch_name", "name", most=LONGEST_NAME)
    query, digest, zone = (
        without_direction_marks(text or "").strip() or None
        for text in (watch.query, watch.digest, watch.timezone)
    )
    if not watch.kinds:
        raise Problem("no_kinds", "kinds")
    if (watch.edits or watch.silent) and "changed" not in watch.kinds:
        raise Problem("needs_changed", "kinds")
    field = "query"
    try:
        if query:
            query_matcher(query)
        field = "hosts"
        hosts = tuple(dict.fromkeys(parse_host_pattern(host.strip()) for host in watch.hosts))
        field = "timezone"
        time_zone(zone)
        field = "digest"
        if digest:
            crontab(digest, zone)
    except (UsageError, ValueError):
        raise Problem(field, field) from None
    return replace(watch, name=name, query=query, hosts=hosts, digest=digest, timezone=zone)


def _channels(urls: Sequence[str]) -> Iterator[tuple[str, str]]:
    guard = AddressGuard(reader().settings.fetch.allow_networks)
    for url in urls:
        from ...sinks.watches.guard import SCHEMES, Unfit, vet  # Apprise is slow to import

        if is_reference(url):
            raise Problem("channel_gone", "notify", 409)
        try:
            yield vet(url, guard), url
        except Unfit as unfit:
            raise Problem(f"channel_{unfit.fault}", "notify", schemes=", ".join(SCHEMES)) from None


def _shown(watch: WatchSettings) -> WatchSettings:
    fields = {name: getattr(watch, name) for name in WatchSettings.__struct_fields__}
    if not isinstance(watch, SavedWatch):
        fields["notify"] = tuple(f"{url.partition('://')[0].lower()}://" for url in watch.notify)
    return WatchSettings(**fields)


def _unknown(name: str) -> NotFound:
    return NotFound(f"no watch is named {name!r}")
