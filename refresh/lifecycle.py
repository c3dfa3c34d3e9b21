"""What a visit that brought no copy does to a page: when to try again, and when to call it gone."""

from enum import Enum, auto

from msgspec import Struct

from .status import Status

# A page that was never fetched, or is gone, is tried this often before it is given up.
_TRIES_WITHOUT_COPY = 8
_TRIES_OF_NEWS = 3
_RECHECKS_OF_GONE = 3
# In minimum intervals, so an hour by default: longer than a deployment, shorter than a news day.
_CONFIRM_AFTER = 12
# A site that stays missing this many visits, and half the longest interval, is really gone.
_SIGHTINGS_IN_OUTAGE = 6


class Failure(Enum):
    PASSING = auto()  # an outage, a challenge page, a cut-off body
    LASTING = auto()  # too large, a redirect loop, a 403
    UNWANTED = auto()  # robots.txt, a type that is no page, out of scope
    MISSING = auto()  # 404, 410, a soft 404, a redirect to the home page
    WITHDRAWN = auto()  # noindex


class Standing(Struct, frozen=True):
    status: Status
    failures: int = 0
    sightings: int = 0
    missing_since: float | None = None  # without a copy: when it was given up
    due: float | None = None


class Circumstances(Struct, frozen=True):
    now: float
    min_interval: float
    max_interval: float
    chance: float  # uniform in [0, 1), for jitter
    seed: bool = False
    news: bool = False  # a hub may link to an article a moment before it is published
    outage: bool = False  # much of the site is missing too
    alone: bool = False  # the site has no other page to vouch for it


def after_failure(before: Standing, failure: Failure, given: Circumstances) -> Standing:
    """The page's new standing. A copy stays until its loss has been confirmed by a later visit."""
    failures = before.failures + 1
    if before.status.has_copy:
        if failure in (Failure.MISSING, Failure.WITHDRAWN):
            return _sighted(before, failure, given)
        waits = failures if failure is Failure.PASSING else failures + 4
        due = _retry(waits, given)
        return Standing(Status.FAILING, failures, before.sightings, before.missing_since, due)
    if before.status is Status.GONE:
        if given.seed or failures <= _RECHECKS_OF_GONE:
            return Standing(Status.GONE, failures, due=_retry(6 + 2 * failures, given))
        return Standing(Status.GONE, failures, missing_since=given.now)

    status = Status.SKIPPED if failure in (Failure.UNWANTED, Failure.WITHDRAWN) else Status.FAILED
    if failure is Failure.PASSING:
        tries = _TRIES_WITHOUT_COPY
    else:
        tries = _TRIES_OF_NEWS if given.news and status is Status.FAILED else 1
    if given.seed or failures < tries:
        return Standing(status, failures, due=_retry(failures, given))
    return Standing(status, failures, missing_since=given.now if status is Status.FAILED else None)


def next_retry(given_up: float, wanting_since: float, max_interval: float) -> float:
    """When a page that was given up is tried again. Waits double, so a dead link costs little."""
    return given_up + max(given_up - wanting_since, max_interval / 2)


def confirmed_loss(status: Status, now: float, max_interval: float) -> Standing:
    """Of a page that the user has declared lost."""
    return Standing(status, due=now + max_interval / 4)


def probe_time(now: float, min_interval: float, max_interval: float) -> float:
    """When to ask similar pages, so that they have answered before a loss would be confirmed."""
    return now + min(_CONFIRM_AFTER * min_interval, max_interval / 4) / 4


def is_outage(missing: int, copies: int, missing_run: int) -> bool:
    """Whether so many of a site's pages are missing that the fault is likely the site's.

    `missing_run` counts the pages that went missing since the site last gave a good answer.
    """
    return missing_run >= 3 or (missing >= 2 and 2 * missing > copies)


def _sighted(before: Standing, failure: Failure, given: Circumstances) -> Standing:
    sightings = before.sightings + 1
    since = given.now if before.missing_since is None else before.missing_since
    if given.outage:
        lasted = given.now - since >= given.max_interval / 2
        confirmed = lasted and sightings >= _SIGHTINGS_IN_OUTAGE
    else:
        confirmed = sightings >= (3 if given.alone else 2)
    if confirmed:
        status = Status.GONE if failure is Failure.MISSING else Status.SKIPPED
        return Standing(status, due=_retry(7, given))
    wait = _CONFIRM_AFTER * given.min_interval * 2 ** min(sightings - 1, 30)
    due = given.now + _jittered(min(wait, given.max_interval / 4), given)
    return Standing(Status.FAILING, before.failures, sightings, since, due)


def _retry(failures: int, given: Circumstances) -> float:
    return given.now + _jittered(given.min_interval * 2 ** min(failures, 40), given)


def _jittered(wait: float, given: Circumstances) -> float:
    return max(min(wait, given.max_interval) * (1 - given.chance / 2), given.min_interval)
