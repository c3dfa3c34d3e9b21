"""Keeping the watches and ignore rules that the dashboard sends."""

from collections.abc import Collection

from msgspec.structs import replace

from ...config.settings import Settings
from ...control.commands import CommandReply, DropRule, DropWatch, SaveRule, SaveWatch
from ...store.connection import Database
from ...store.content import rereading
from ...store.saved import ignore_rules, watches
from ...store.saved.ignore_rules import IgnoreRule


def save_watch(db: Database, settings: Settings, save: SaveWatch, reply: CommandReply) -> None:
    saved, watch = {each.id: each for each in watches.every(db)}, save.watch
    earlier = saved.get(watch.id)
    others = [*settings.watches, *(each for each in saved.values() if each is not earlier)]
    if any(each.name == watch.name for each in others):
        reply.error, reply.misuse = f"there is a watch named {watch.name!r} already", True
        return
    try:
        new = [watches.keep_channel(settings.store, *channel) for channel in save.channels]
    except OSError as error:
        reply.error = f"cannot write to the store {settings.store}: {error.strerror}"
        return
    kept = [each for each in watch.notify if earlier and each in earlier.notify]
    saved[watch.id] = replace(watch, notify=(*kept, *new))
    watches.put_all(db, list(saved.values()))


def drop_watch(db: Database, drop: DropWatch) -> None:
    watches.put_all(db, [each for each in watches.every(db) if each.id != drop.id])


def save_rule(db: Database, save: SaveRule) -> None:
    _put_rules(db, [*_rules_but(db, save.rule.id), save.rule])


def drop_rule(db: Database, drop: DropRule) -> None:
    _put_rules(db, _rules_but(db, drop.id))


def purge_rules(db: Database, page_ids: Collection[int], hosts: Collection[str]) -> None:
    """A rule quotes the page that it was made on."""
    if rules := ignore_rules.every(db):
        kept = (each for each in rules if each.host not in hosts)
        ignore_rules.put_all(
            db, [replace(each, sample="") if each.page_id in page_ids else each for each in kept]
        )


def _rules_but(db: Database, rule_id: str) -> list[IgnoreRule]:
    return [each for each in ignore_rules.every(db) if each.id != rule_id]


def _put_rules(db: Database, rules: list[IgnoreRule]) -> None:
    ignore_rules.put_all(db, rules)
    rereading.ask(db)
