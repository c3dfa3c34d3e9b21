"""Telling a server's notice from content: not found, a bot challenge, maintenance, a bare shell.

A notice says little, and says it in a clause of its own. An article that tells of an outage has
more words around the same phrase, or more text after it.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..content.hubs import is_app
from ..findings import Refused, Verdict
from ..html.markup import Markup
from ..html.metadata import TITLE_SEPARATOR, declares_article
from ..text.phrases import phrases, plain

# In characters of prose: the most that may stand under a notice's heading, and around a notice.
_UNDER_HEADING = 600
_AROUND_CLAUSE = 300
_BARE = 60

_REASONS = {
    Verdict.BLOCKED: "the site answers with a bot check",
    Verdict.MAINTENANCE: "the site answers with a maintenance or error notice",
    Verdict.NOT_FOUND: "the page says that it does not exist",
}
_CLAUSE_END = re.compile(r"[!?؟،,؛;…]+|\.+(?!\w)|\s[-–—|]\s|:\s")
_AND = re.compile(r"\b\N{ARABIC LETTER WAW}(?=[\N{ARABIC LETTER SEEN}\N{ARABIC LETTER NOON}])")
# What the challenge pages of the common firewalls hold, and the pages that they guard do not.
# A pattern each, since one that starts with a literal is found many times as fast.
_CHALLENGES = [
    re.compile(sign)
    for sign in (
        rb"cf(?:_chl_opt(?<=_cf_chl_opt)|-browser-verification|-error-details)",
        rb"id=.challenge-(?:form|running|stage)",
        rb"captcha(?:-delivery\.com/|(?<=px-captcha))",
        rb"Incapsula(?: incident|(?<=_Incapsula)_Resource\?(?:SWUDNSAI|CWUDNSAI))",
        rb"/\.well-known/(?:sgcaptcha|ddos-guard)",
        rb"sucuri_cloudproxy_js",
        rb"gokuProps",
        rb"anubis_challenge",
        rb"slowAES\.decrypt",
        rb"sec-if-cpt-container",
    )
]
_CAPTCHA = re.compile(rb"class=.(?:g-recaptcha|h-captcha|cf-turnstile)")


class NoticeText(NamedTuple):
    """What a page says, chrome aside."""

    headings: Sequence[str]
    """Its title, and the headings that come before its text."""
    passages: Sequence[str]
    prose: int
    """Characters outside links and headings."""
    headlines: int = 0
    """How many of its passages are links."""
    is_dated: bool = False
    """Whether it has a post's date line."""


def notice(wording: NoticeText, markup: Markup | None, failed: bool) -> Refused | None:
    """`failed` is whether the status is already that of an error."""
    if wording.prose > _UNDER_HEADING:
        return None
    if markup and wording.headlines < 5 and any(s.search(markup.html) for s in _CHALLENGES):
        return Refused(Verdict.BLOCKED, _REASONS[Verdict.BLOCKED])
    is_article = wording.is_dated or bool(markup and "article:published_time" in markup.meta)
    if is_article and wording.prose > _AROUND_CLAUSE / 2:
        return None
    for clause in _clauses(wording):
        if verdict := _stated(plain(clause), wording.prose > _AROUND_CLAUSE, failed):
            return Refused(verdict, f'{_REASONS[verdict]}: "{clause.strip()[:80]}"')
    is_bare = wording.prose < _BARE and not wording.headlines
    if markup and is_bare and _CAPTCHA.search(markup.html) and not declares_article(markup):
        return Refused(Verdict.BLOCKED, _REASONS[Verdict.BLOCKED])
    return None


def is_shell(wording: NoticeText, markup: Markup) -> bool:
    """Whether scripts are meant to fill the page, which has next to nothing without them."""
    if not markup.has_scripts or wording.prose > _AROUND_CLAUSE or wording.headlines > 2:
        return False
    said = [text for text in wording.passages if not is_waiting(text)]
    if not said:
        return True
    if sum(map(len, said)) > _BARE:
        return False
    if is_app(markup):
        return True
    return len(said) < len(wording.passages) and all(text in wording.headings for text in said)


def is_waiting(text: str) -> bool:
    """Whether it asks for scripts, or says that the page is loading."""
    words = plain(text)
    if phrases("javascript").search(words):
        return phrases("enabling").search(words) is not None
    return len(words.split()) <= 6 and phrases("loading").search(words) is not None


def _clauses(wording: NoticeText) -> Iterator[str]:
    texts = [part for heading in wording.headings for part in TITLE_SEPARATOR.split(heading)]
    if wording.prose <= _AROUND_CLAUSE:
        texts += wording.passages[: 8 if wording.headlines < 5 else 2]
    for text in dict.fromkeys(texts):
        clauses = [clause for clause in _CLAUSE_END.split(text[:400]) if clause.strip()]
        # Further on, a notice's words are being quoted: "Bank: service unavailable".
        for clause in clauses[:3]:
            yield clause
            if _other_words(plain(clause)):
                break


def _stated(words: str, strictly: bool, failed: bool) -> Verdict | None:
    """What a clause announces, if it does little else."""
    if words in ("404", "not found"):
        return Verdict.NOT_FOUND
    words = _AND.sub("", words)
    about_site = phrases("notice_subjects").search(words)
    lists = [(verdict.value, verdict) for verdict in _REASONS]
    if about_site:
        lists += [(f"{verdict.value}_hints", verdict) for verdict in _REASONS]
    if not failed:
        lists.append(("failures", Verdict.MAINTENANCE))
    for name, verdict in lists:
        rest, count = phrases(name).subn(" ", words)
        if count:
            spare = len(words.split()) // 3 if about_site and not strictly else 0
            if len(_other_words(rest)) <= spare:
                return verdict
    return None


def _other_words(words: str) -> list[str]:
    return phrases("notice_subjects").sub("", phrases("notice_words").sub("", words)).split()
