"""Settings come from the defaults, then the settings file, then flags."""

import logging
import os
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from ...refresh.arabic.fold import without_direction_marks
from ..errors import UsageError
from .layer import Flag, Layer
from .meaning import is_loopback, split_listen
from .seeds import read_seeds
from .settings import RefreshSettings, Settings, WatchSettings
from .shards import parse_shard, remembered_shard
from .targets import parse_target
from .text_file import read_bytes, text_of
from .typed_toml import parse_toml

log = logging.getLogger(__name__)

FILE_NAME = "config.toml"
SYSTEM_FOLDER = "/etc/refreshd"


def load_settings(config: str | None, store: str | None, overrides: Sequence[str]) -> Settings:
    """Checked settings, with absolute paths and normal hosts and seeds. Raises UsageError."""
    path = find_settings_file(config)
    folder = os.path.dirname(os.path.abspath(path)) if path else os.curdir
    values = Layer("defaults", folder).read({"store": Settings().store})
    origins: dict[str, str] = {}
    for layer, table in _sources(path, folder, store, overrides):
        given = layer.read(table)
        _merge(values, given)
        origins |= dict.fromkeys(_names(given), layer.origin)
    settings = msgspec.convert(values, Settings, strict=False)
    for key, problem in _conflicts(settings):
        raise UsageError(f"{origins[key.partition('[')[0]]}: {key}: {problem}")
    if settings.farm.mode != "exchange" and settings.farm.assignment != "static":
        log.warning('%s: farm.mode needs farm.assignment = "static"', origins["farm.mode"])
    return _with_all_seeds(_with_share(settings), origins.get("crawl.seeds_file", ""))


def find_settings_file(config: str | None) -> str | None:
    """The file to read. One that is asked for by name is returned even if it is missing."""
    if named := config or os.environ.get("REFRESHD_CONFIG"):
        return os.path.expanduser(named)
    places = (os.path.join(folder, FILE_NAME) for folder in _folders())
    return next(filter(os.path.isfile, places), None)


def _folders() -> Iterator[str]:
    yield ""
    import platformdirs

    yield platformdirs.user_config_dir("refreshd", appauthor=False)
    yield SYSTEM_FOLDER


def _sources(
    path: str | None, folder: str, store: str | None, overrides: Sequence[str]
) -> Iterator[tuple[Layer, dict[str, Any]]]:
    if path:
        try:
            table = parse_toml(text_of(read_bytes(path), path))
        except ValueError as error:
            raise UsageError(f"{path}: {error}") from None
        yield Layer(path, folder), table
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals or not key.strip():
            raise UsageError("--set takes KEY=VALUE, as in --set fetch.delay=2s")
        nested: Any = Flag(text.strip())
        for name in reversed(without_direction_marks(key).strip().split(".", 2)):
            nested = {name.strip('"'): nested}
        yield Layer("--set", os.curdir), nested
    if store is not None:
        yield Layer("--store", os.curdir), {"store": store}


def _names(given: dict[str, Any]) -> Iterator[str]:
    for key, value in given.items():
        yield from (f"{key}.{leaf}" for leaf in value) if isinstance(value, dict) else [key]


def _merge(values: dict[str, Any], given: dict[str, Any]) -> None:
    for key, value in given.items():
        if isinstance(value, dict) and key in values:
            _merge(values[key], value)
        else:
            values[key] = value


def _conflicts(settings: Settings) -> Iterator[tuple[str, str]]:
    """Faults that show only when settings are taken together, as (key, problem)."""
    least, most = settings.refresh.min_interval, settings.refresh.max_interval
    if least > most and least == RefreshSettings().min_interval:
        problem = f"{most:.10g}s is below refresh.min_interval, {least:.10g}s; lower that too"
        yield "refresh.max_interval", problem
    elif least > most:
        yield "refresh.min_interval", f"{least:.10g}s is above refresh.max_interval, {most:.10g}s"
    web = settings.web
    if web.listen and not web.token and not is_loopback(split_listen(web.listen)[0]):
        yield "web.listen", f"{web.listen} can be reached from other machines, so set web.token"
    if web.timezone is not None:
        from .cron import time_zone

        try:
            time_zone(web.timezone)
        except ValueError as error:
            yield "web.timezone", str(error)
    first: dict[str, int] = {}
    for number, site in enumerate(settings.sites, 1):
        if (earlier := first.setdefault(site.host, number)) != number:
            yield f"sites[{number}].host", f"{site.host} is also sites[{earlier}]; merge the two"
    for number, webhook in enumerate(settings.webhooks, 1):
        if not webhook.kinds:
            yield f"webhooks[{number}].kinds", "is empty, so nothing would be sent"
    for number, entry in enumerate(settings.recrawls, 1):
        from .cron import cron_trigger  # APScheduler is slow to import

        try:
            cron_trigger(entry)
        except ValueError as error:
            yield f"recrawls[{number}]", str(error)
    yield from _watch_conflicts(settings.watches)
    targets: dict[object, int] = {}
    for number, sink in enumerate(settings.sinks, 1):
        if (earlier := targets.setdefault(parse_target(sink.url).identity, number)) != number:
            yield f"sinks[{number}].url", f"is also the target of sinks[{earlier}]; keep one"


def _watch_conflicts(watches: Sequence[WatchSettings]) -> Iterator[tuple[str, str]]:
    first: dict[str, int] = {}
    for number, watch in enumerate(watches, 1):
        from .cron import crontab, time_zone

        key = f"watches[{number}]"
        if (earlier := first.setdefault(watch.name, number)) != number:
            yield f"{key}.name", f'"{watch.name}" is also the name of watches[{earlier}]'
        if not watch.kinds:
            yield f"{key}.kinds", "is empty, so nothing would match"
        if (watch.edits or watch.silent) and "changed" not in watch.kinds:
            yield f"{key}.kinds", 'lacks "changed", the only kind that has `edits` or is `silent`'
        try:
            time_zone(watch.timezone)
            if watch.digest:
                crontab(watch.digest, watch.timezone)
        except ValueError as error:
            yield key, str(error)


def _with_share(settings: Settings) -> Settings:
    """From here on, the budget is this daemon's own."""
    shard = settings.crawl.shard or remembered_shard(settings.store)
    if (total := parse_shard(shard).total) == 1:
        return settings
    budget = settings.refresh.fetches_per_day / total
    return msgspec.structs.replace(
        settings,
        crawl=msgspec.structs.replace(settings.crawl, shard=shard),
        refresh=msgspec.structs.replace(settings.refresh, fetches_per_day=budget),
    )


def _with_all_seeds(settings: Settings, origin: str) -> Settings:
    seeds = settings.crawl.seeds
    if settings.crawl.seeds_file:
        try:
            listed = read_seeds(settings.crawl.seeds_file)
        except UsageError as error:
            raise UsageError(f"{origin}: crawl.seeds_file: {error}") from None
        for problem in listed.problems:
            log.warning("%s", problem)
        seeds += listed.seeds
    crawl = msgspec.structs.replace(settings.crawl, seeds=tuple(dict.fromkeys(seeds)))
    return msgspec.structs.replace(settings, crawl=crawl)
