"""When a watch's digest is due."""

from datetime import UTC, datetime

from ...config.settings import WatchSettings


def next_digest(watch: WatchSettings, after: float | None) -> float | None:
    if not watch.digest or after is None:
        return None
    from ...config.cron import crontab  # APScheduler is slow to import

    moment = datetime.fromtimestamp(after, UTC)
    return crontab(watch.digest, watch.timezone).get_next_fire_time(moment, moment).timestamp()
