"""Why a page's next visit is when it is, as data and in plain words."""

from enum import StrEnum

from msgspec import Struct

from .curves import Motion, Parameters
from .history import History


class Behaviour(StrEnum):
    UNKNOWN = "unknown"
    STATIC = "static"
    OCCASIONAL = "occasional"
    SCROLL = "scroll"
    CHURN = "churn"
    RESTLESS = "restless"
    """Part of it changes again so soon that no visit would keep it fresh."""


class Reason(StrEnum):
    FIRST_REVISIT = "first_revisit"
    WORTH = "worth"
    MIN_INTERVAL = "min_interval"
    MAX_INTERVAL = "max_interval"
    OVER_BUDGET = "over_budget"
    """The budget cannot bring every page back within the longest interval."""
    SPARE_BUDGET = "spare_budget"
    """The visit is worth little, but the budget is more than can be spent."""


class Explanation(Struct, frozen=True):
    summary: str
    observed: list[tuple[float, float]]
    """The merged change profiles, as (seconds since a base version, divergence from it)."""
    curve: list[tuple[float, float]]
    last_visit: float
    next_visit: float
    reason: Reason
    behaviour: Behaviour
    parameters: Parameters
    revisits: int
    changes: int
    """Of the revisits that the history still holds, how many saw a change."""
    expected_divergence: float
    """At the next visit."""
    busiest_hour: int | None
    """UTC; None where the page shows no daily rhythm."""
    link_boost: float


def behaviour_of(history: History, parameters: Parameters) -> Behaviour:
    changed = history.divergences > 0
    if not len(changed):
        return Behaviour.UNKNOWN
    if not changed.any():
        return Behaviour.STATIC
    if changed.sum() < 3:
        return Behaviour.OCCASIONAL
    renewal = parameters.update_interval * parameters.changing_share / parameters.update_share
    if renewal < history.spans[changed].mean() / 3:
        return Behaviour.RESTLESS
    return Behaviour.SCROLL if parameters.motion is Motion.SCROLL else Behaviour.CHURN


def duration_in_words(seconds: float) -> str:
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    name, size = next((unit for unit in units if seconds >= unit[1] * 1.5), ("second", 1))
    amount = seconds / size
    number = f"{amount:.2g}" if amount < 10 else f"{amount:.0f}"
    return f"{number} {name}{'' if number == '1' else 's'}"


def summarise(facts: Explanation) -> str:
    sentences = [_behaviour_in_words(facts)]
    if facts.busiest_hour is not None:
        sentences.append(f"It is busiest around {facts.busiest_hour:02}:00 UTC.")
    if facts.link_boost >= 1.5:
        sentences.append(f"New links make a visit worth {facts.link_boost:.1f} times as much.")
    wait = duration_in_words(facts.next_visit - facts.last_visit)
    why = {
        Reason.FIRST_REVISIT: "to start learning how it changes",
        Reason.WORTH: "when it is worth as much as a visit to any other page; the copy should be "
        f"{facts.expected_divergence:.1%} out of date by then",
        Reason.MIN_INTERVAL: "the soonest that refresh.min_interval allows",
        Reason.MAX_INTERVAL: "so that it does not wait past refresh.max_interval",
        Reason.OVER_BUDGET: "as the budget is too small to keep to refresh.max_interval",
        Reason.SPARE_BUDGET: "though little should have changed, as there is budget to spare",
    }[facts.reason]
    sentences.append(f"The next visit comes {wait} after the last, {why}.")
    return " ".join(sentences)


def _behaviour_in_words(facts: Explanation) -> str:
    fitted = facts.parameters
    seen = f"It had changed at {facts.changes} of its last {facts.revisits} revisits"
    pace = f"About every {duration_in_words(fitted.update_interval)}"
    step = f"{fitted.update_share * 100:.2g}%" if fitted.update_share < 1 else "all"
    # The fit cannot tell a short list from a table of prices, so neither is named.
    steady = f"{seen}. {pace}, {step} of it is replaced."
    return {
        Behaviour.UNKNOWN: "It has not been revisited yet.",
        Behaviour.STATIC: f"{seen}.",
        Behaviour.OCCASIONAL: f"{seen}, too few to show a pattern.",
        Behaviour.SCROLL: steady,
        Behaviour.CHURN: steady,
        Behaviour.RESTLESS: f"{seen}. About {fitted.changing_share:.0%} of it changes again so "
        "soon that a visit would not keep it fresh.",
    }[facts.behaviour]
