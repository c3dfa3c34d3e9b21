"""A watch's latest matches as an Atom feed (RFC 4287)."""

import uuid
from typing import Any

from lxml import etree  # pyright: ignore[reportAttributeAccessIssue]
from lxml.builder import ElementMaker

from ...config.settings import WatchSettings
from ...reading.times import rfc3339
from ...store import meta
from ...store.connection import Database
from .message import Composer
from .watch import Watch

_ATOM = "http://www.w3.org/2005/Atom"
_ENTRIES = 50


def atom_feed(db: Database, settings: WatchSettings, own_url: str) -> bytes:
    watch, tag = Watch(settings), ElementMaker(namespace=_ATOM, nsmap={None: _ATOM})
    composer, changes = Composer(watch), watch.recent(db, _ENTRIES)
    identity = uuid.uuid5(uuid.NAMESPACE_URL, f"refreshd:{meta.store_id(db)}/{settings.name}")
    feed: Any = tag.feed(
        {"{http://www.w3.org/XML/1998/namespace}lang": settings.language},
        tag.id(identity.urn),
        tag.title(settings.name),
        tag.updated(changes[0].time if changes else rfc3339(0)),
        tag.author(tag.name("refreshd")),
        tag.link(rel="self", href=own_url),
    )
    for change in changes:
        message = composer.single(change)
        (entry,) = message.entries
        feed.append(
            tag.entry(
                tag.id(uuid.uuid5(identity, str(change.cursor)).urn),
                tag.title(f"{entry.what}: {entry.headline}"),
                tag.updated(change.time),
                tag.link(href=change.url),
                tag.category(term=change.kind),
                tag.content(message.body(html=True), type="html"),
            )
        )
    return etree.tostring(feed, encoding="utf-8", xml_declaration=True)
