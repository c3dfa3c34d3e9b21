"""What the reports say in English, in the reader's language where its catalogue has the words."""

from markupsafe import Markup

from ...refresh.urls.display import display_host
from ..reports.budget import BudgetReport
from ..reports.schedule import NextVisit
from ..reports.sites import SiteReport, SiteState
from ..reports.status import Concern, Notice
from .crawled import quoted, readable_host
from .wording import Wording, catalogue


def notice(t: Wording, said: Notice, budget: BudgetReport) -> Markup:
    key, amount = f"notice.{said.kind}", said.amount or 0
    if not t.has(key):
        return quoted(display_host(said.message))
    shown = {Concern.STALLED: t.span, Concern.DELAY: t.span, Concern.DISK: t.size}
    return t(
        key,
        amount=shown.get(said.kind, t.number)(amount),
        host=readable_host(said.host),
        longest=t.span(budget.max_interval),
        budget=t.number(budget.fetches_per_day),
    )


def site_reason(t: Wording, site: SiteReport) -> Markup:
    key = f"site_reason.{site.state}"
    if not t.has(key):
        return quoted(site.reason)
    words = t(key, count=t.number(site.overdue), late=t.span(site.late_by))
    ours = site.state in (SiteState.STALE, SiteState.SILENT, SiteState.PAUSED, SiteState.RESTYLED)
    return words if ours else _with_detail(words, site.reason)


def page_reason(t: Wording, cause: str | None, reason: str | None) -> Markup:
    key = f"cause.{cause}"
    return _with_detail(t(key), reason) if t.has(key) else quoted(reason)


def undelivered(t: Wording, reason: str) -> Markup:
    """The catalogue has each cause under the words that its English begins with."""
    causes = catalogue(t.language).get("undelivered", {})
    start = next((words for words in causes if reason.startswith(words)), None)
    if start is None:
        return quoted(reason)
    return t(f"undelivered.{start}", rest=quoted(reason.removeprefix(start).strip()))


def why(t: Wording, timing: NextVisit) -> Markup:
    if not t.has(f"why.{timing.reason}"):
        return quoted(timing.summary)
    sentences = []
    if (curve := timing.curve) and t.has(key := f"behaviour.{curve.behaviour}"):
        fitted = curve.parameters
        sentences.append(
            t(
                key,
                seen=t("why.seen", changes=curve.changes, revisits=curve.revisits),
                pace=t.span(fitted.update_interval),
                step=t.percent(fitted.update_share),
                share=t.percent(fitted.changing_share),
            )
        )
        if curve.busiest_hour is not None:
            sentences.append(t("why.busiest", hour=f"{curve.busiest_hour:02}:00"))
        if curve.link_boost >= 1.5:
            sentences.append(t("why.links", boost=t.number(curve.link_boost)))
    wait, expected = t.span(timing.interval or 0), t.percent(timing.staleness_at_visit)
    sentences.append(t(f"why.{timing.reason}", wait=wait, expected=expected))
    if timing.spot_weight:
        sentences.append(t("why.covered", share=t.percent(timing.spot_weight)))
    if timing.hold:
        sentences.append(t(f"why.{timing.hold}"))
    return Markup(" ").join(sentences)


def _with_detail(words: Markup, detail: str | None) -> Markup:
    return Markup("{}: {}").format(words, quoted(detail)) if detail else words
