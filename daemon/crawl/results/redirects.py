"""A redirect to another site: the visit goes on there, under that site's own lease."""

import math

from msgspec.structs import replace

from ....refresh.lifecycle import Setback
from ....refresh.status import Status
from ....refresh.urls.parsing import site_of
from ...config.filters import exclusion
from ...fetch.records import Cause, Redirected
from ...store.crawl import pages
from ...store.records import Found, PageRow
from ...worker.messages import Seen
from ..corpus.collection import Collection
from ..corpus.failures import Problem
from ..corpus.site_states import Redirect
from ..dispatch.workers import Task

MAX_HOPS = 5


def forward(
    collection: Collection, task: Task, page: PageRow, to: Redirected
) -> PageRow | Problem | None:
    """The page, if it turns out to stand for one that is known; None if its visit goes on."""
    context, seeding, site = collection.context, collection.seeding, site_of(to.url)
    count = task.hop.count + 1 if task.hop else 1
    permanent = to.permanent and (task.hop is None or task.hop.permanent)
    if count > MAX_HOPS or to.url == task.visit.url:
        return Problem(Setback.LASTING, Cause.REDIRECT_LOOP, "it redirects in a loop")
    if page.found is Found.SEED and (permanent or not page.status.has_copy):
        seeding.land(page.url, to.url)
    reason = exclusion(context.settings, site, to.url, use_include=False)
    if reason or not seeding.scope.covers(to.url, site):
        reason = f"it redirects to {to.url}: {reason or 'that is out of scope'}"
        return Problem(Setback.UNWANTED, Cause.OUT_OF_SCOPE, reason)
    twin = pages.find(context.db, to.url)
    if twin and twin.id != page.id and not page.fetched_at:
        if twin.status is Status.QUEUED:
            collection.frontier.queued.append(replace(twin, depth=min(twin.depth, page.depth)))
        return collection.moves.divert(page, twin, permanent)
    lane = collection.lanes.open(site)
    lane.hops.append(Redirect(page.id, page.site_id, to.url, count, permanent))
    task.home.held[page.id] = math.inf
    collection.lanes.wake(lane)
    return None


def arrived(hop: Redirect, seen: Seen) -> Seen:
    """The answer as the end of the whole chain, which is permanent only if each step was."""
    permanent = hop.permanent and (seen.reply.permanent or seen.reply.url == hop.url)
    return replace(seen, reply=replace(seen.reply, permanent=permanent))
