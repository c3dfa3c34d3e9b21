"""A sink's settings as an export's filter."""

from collections.abc import Iterable

from msgspec.structs import asdict

from ...config.settings import SinkSettings
from ...errors import UsageError
from ...reading.export_filter import ExportFilter, export_filter

# The filters that are a repeatable flag, and a list in the settings.
LISTS = {name: f"{name}s" for name in ("host", "language", "kind", "author", "section")}


def filter_of(sink: SinkSettings) -> ExportFilter:
    """Raises UsageError."""
    keys = asdict(sink)
    del keys["url"]
    for flag, setting in LISTS.items():
        keys[flag] = sorted(keys.pop(setting))
    return export_filter(**keys)


def check_filters(sinks: Iterable[SinkSettings]) -> None:
    for number, sink in enumerate(sinks, 1):
        try:
            filter_of(sink)
        except UsageError as error:
            raise UsageError(f"sinks[{number}]: {error}") from None
