"""From what a visit saw to the time of the next one."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from . import rhythm as rhythms
from . import timetable
from .curves import KNOTS, Curve, CurveFitter
from .explanation import Explanation, Reason, behaviour_of, summarise
from .history import HISTORY_BYTES, History, first_history, unpack_history
from .outlook import OUTLOOK_BYTES, Outlook, Outlooks, pack_outlook, unpack_outlook
from .policies import CurvePolicy, Policy, PolicyError, load_policy
from .sketch import fingerprint, merge

STATE_BYTES = HISTORY_BYTES + OUTLOOK_BYTES
"""The most that is kept for a page: its sketches, profiles, rhythm and curve."""

# A link not yet seen is a page missing from the copy until its hub is visited. The limit keeps
# a page that makes up links from taking over the budget.
_LINK_WORTH, _MOST_LINK_BOOST = 0.25, 16.0
# Pages found together must not fall due together.
_FIRST_STAGGER, _STAGGER = 0.4, 0.04
# A page falls due a little before the longest interval, since it may have to queue.
_DEADLINE = 0.95


class Observation(Struct, frozen=True):
    time: float
    signature: bytes | None
    """None if the digest said that the text had not changed."""
    new_links: int = 0
    published: float | None = None


class Fit(Struct, frozen=True):
    history: bytes
    outlook: bytes
    divergence: float
    """From the previous copy; above zero whenever the text changed."""
    link_boost: float = 1.0
    """The factor by which new links raised the page's worth. The outlook includes it."""


class Scheduler:
    """Holds no page's state: histories and outlooks go in and come out as bytes."""

    def __init__(self, policy: str | Policy, min_interval: float, max_interval: float) -> None:
        if not 0 < min_interval <= max_interval:
            raise ValueError("min_interval must be above zero, and no longer than max_interval")
        self.policy = load_policy(policy) if isinstance(policy, str) else policy
        self.min_interval, self.max_interval = min_interval, max_interval
        self.stretch = 1.0
        """Set by the budget: the longest interval in force, as a multiple of `max_interval`. It is
        above 1 where the budget is too small to keep to that, and below 1 where it is ample."""
        self._fitter = CurveFitter(min_interval, max_interval)
        # The other policies stay as published, with no regard for links or the time of day.
        self._refined = isinstance(self.policy, CurvePolicy)
        # Waits of minutes say nothing of the time of day.
        self._follows_rhythm = self._refined and max_interval >= rhythms.HOUR

    def observe(
        self, history: bytes | None, observation: Observation, rhythm: bytes | None = None
    ) -> Fit:
        """Learn from a visit. `rhythm` is the site's, from `learn_rhythm`."""
        time, signature = observation.time, observation.signature
        before = _readable(history)
        if before is None:
            page = first_history(time, fingerprint(signature or merge([])), observation.published)
            divergence = 1.0 if signature else 0.0
        else:
            sketch = fingerprint(signature) if signature else None
            page = before.after(time, sketch, observation.new_links)
            divergence = before.divergence_of(sketch)

        if self._follows_rhythm:
            diary = rhythms.Diary(page.hours, rhythm, page.spans, time)
            curve = self._fitter.fit(page, diary.own_spans)
            hours = diary.learn(page.divergences, page.visits, curve.waits, curve.divergence)
            page = replace(page, hours=hours)
        else:
            curve = self._fitter.fit(page, page.spans)
        boost = _link_boost(page) if self._refined else 1.0
        worth = self._worth(page, curve) * boost
        outlook = pack_outlook(
            time, page.hours if self._follows_rhythm else b"", int(page.visits.sum()), curve, worth
        )
        return Fit(page.pack(), outlook, divergence, boost)

    def rebase(self, history: bytes, signature: bytes) -> bytes:
        """Take another signature for the same content, as after a new recipe."""
        page = _readable(history)
        return history if page is None else page.rebased(fingerprint(signature)).pack()

    def learn_rhythm(self, rhythm: bytes | None, fit: Fit) -> bytes | None:
        """A site's rhythm after one more of its visits; the same object if that taught nothing."""
        if not self._follows_rhythm or fit.divergence == 0:
            return rhythm
        hours = unpack_history(fit.history).hours
        return rhythms.pool(rhythm, hours) if hours else rhythm

    def next_visit(
        self,
        outlook: bytes,
        threshold: float,
        weight: float,
        page_id: int,
        now: float | None = None,
    ) -> float:
        """When the page is due. Given `now`, that is at once if the clock has gone back past
        its last visit, for its age is then unknown."""
        page = unpack_outlook(outlook)
        if now is not None and page.last_visit > now + self.min_interval:
            return now
        return page.last_visit + self._wait(page, threshold, weight, page_id)[0]

    def gain(self, outlook: bytes, now: float, weight: float) -> float:
        """What a visit now is worth, in the units of the threshold."""
        page = unpack_outlook(outlook)
        return weight * page.worth(rhythms.own_wait(page.hours, *sorted((page.last_visit, now))))

    def staleness(self, outlook: bytes, now: float) -> float:
        """The expected divergence of the copy from the live page."""
        page = unpack_outlook(outlook)
        if now <= page.last_visit:
            return 0.0
        return page.divergence(rhythms.own_wait(page.hours, page.last_visit, now))

    def waits(self, pages: Outlooks, log_threshold: float, stretch: float) -> np.ndarray:
        """The mean interval of many pages at once, for steering."""
        longest = self.max_interval * stretch * _DEADLINE * (1 - _STAGGER)
        return np.maximum(np.minimum(pages.waits_for(log_threshold), longest), self.min_interval)

    def log_thresholds(self, pages: Outlooks, time: float) -> np.ndarray:
        """For each page, the threshold under which it is due by `time`, however it is staggered."""
        stagger = np.where(pages.revisits, _STAGGER, _FIRST_STAGGER)
        waited = np.maximum(time - pages.last_visits, self.min_interval)
        return pages.log_worths(waited / (1 + stagger))

    def explain(
        self, history: bytes, outlook: bytes, threshold: float, weight: float, page_id: int
    ) -> Explanation:
        seen, page = unpack_history(history), unpack_outlook(outlook)
        wait, reason = self._wait(page, threshold, weight, page_id)
        diary = rhythms.Diary(page.hours, None, seen.spans, seen.last_visit)
        curve = self._fitter.fit(seen, diary.own_spans)
        parameters = self._fitter.parameters(curve)
        ages, divergences = seen.profile()
        facts = Explanation(
            summary="",
            observed=sorted(zip(ages.tolist(), divergences.tolist(), strict=True)),
            curve=[(age, page.divergence(age)) for age in curve.waits.tolist()],
            last_visit=page.last_visit,
            next_visit=page.last_visit + wait,
            reason=reason,
            behaviour=behaviour_of(seen, parameters),
            parameters=parameters,
            revisits=int(seen.visits.sum()),
            changes=int(np.count_nonzero(seen.divergences)),
            expected_divergence=self.staleness(outlook, page.last_visit + wait),
            busiest_hour=rhythms.busiest_hour(page.hours) if seen.divergences.any() else None,
            link_boost=_link_boost(seen) if self._refined else 1.0,
        )
        return replace(facts, summary=summarise(facts))

    def _worth(self, page: History, curve: Curve) -> np.ndarray:
        name = type(self.policy).__name__
        try:
            worth = np.asarray(self.policy.worth(page, curve), float)
        except Exception as error:  # the user's code may raise anything
            raise PolicyError(f"{name}.worth failed: {type(error).__name__}: {error}") from error
        if worth.shape != (KNOTS,) or np.isnan(worth).any():
            raise PolicyError(f"{name}.worth must return one number for each of curve.waits")
        return worth

    def _wait(
        self, page: Outlook, threshold: float, weight: float, page_id: int
    ) -> tuple[float, Reason]:
        wait = page.wait_for(threshold / max(weight, 1e-12))
        if wait <= self.min_interval:
            return self.min_interval, Reason.MIN_INTERVAL
        # Multiples of the golden ratio spread any run of ids evenly over 0 to 1.
        offset = (page_id + page.revisits * 7) * 0x9E3779B1 % 2**32 / 2**32
        stagger = _STAGGER if page.revisits else _FIRST_STAGGER
        wait *= 1 + stagger * (2 * offset - 1)
        wait = timetable.aligned(page.hours, page.last_visit, wait)
        longest = self.max_interval * self.stretch * _DEADLINE * (1 - 2 * stagger * (1 - offset))
        if wait < longest:
            reason = Reason.WORTH if page.revisits else Reason.FIRST_REVISIT
        elif self.stretch == 1:
            reason = Reason.MAX_INTERVAL
        else:
            reason = Reason.OVER_BUDGET if self.stretch > 1 else Reason.SPARE_BUDGET
        return max(min(wait, longest), self.min_interval), reason


def _readable(history: bytes | None) -> History | None:
    """A history that cannot be read costs only what was learned: the page starts afresh."""
    try:
        return unpack_history(history) if history else None
    except ValueError:
        return None


def _link_boost(page: History) -> float:
    if not page.new_links:
        return 1.0
    return min(1 + _LINK_WORTH * page.new_links / page.turnover, _MOST_LINK_BOOST)
