"""A page's headline, title and date of publication."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from urllib.parse import urlsplit

from ...arabic.dates import parse_date
from ...arabic.fold import tidy
from ..text.phrases import phrases, plain
from .markup import Markup
from .outline import TextBlock
from .zones import Zone

TITLE_SEPARATOR = re.compile(r"\s+(?:[-–—»«·•/>]|::)\s+|\s*\|+\s*")

LONGEST_TITLE = 500
_MOST_LINKED_DATA = 10
_ARTICLE_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"\w*(?:Article|Posting|Product|Recipe)"')
_DATE_PUBLISHED = re.compile(r'"(?:datePublished|dateCreated|uploadDate)"\s*:\s*"([^"]{8,60})"')
_DATE_META = (
    "article:published_time og:article:published_time og:published_time datepublished "
    "article:published article.published publishdate publish_date publish-date pubdate "
    "publication_date published_time published_date parsely-pub-date sailthru.date "
    "citation_publication_date dcterms.issued dc.date.issued dcterms.created dc.date.created "
    "originalpublicationdate datecreated dc.date dcterms.date date"
)
_DATED_PATH = re.compile(r"/((?:19|20)\d\d)[/-](\d\d?)[/-](\d\d?)(?![\d])")
_YEAR = re.compile(r"\d{4}")
_LONGEST_DATE_LINE = 110


def declares_article(markup: Markup) -> bool:
    return (
        "article:published_time" in markup.meta
        or markup.meta.get("og:type", "").lower() in ("article", "product")
        or any(_ARTICLE_TYPE.search(data) for data in markup.linked_data)
    )


def headline_index(
    markup: Markup, blocks: Sequence[TextBlock], zones: Sequence[Zone]
) -> int | None:
    """The block that heads the page's own text: the one that the title repeats, or the `<h1>`."""
    declared = declared_title(markup)
    titles = set(plain(declared).split())
    # One of a row of teasers may resemble the title of the listing.
    linked_headings = Counter(b.slot for b in blocks if b.linked and b.is_heading)
    best, best_score = None, 0.0
    for index, block in enumerate(blocks):
        is_first_rank = block.box.tag == "h1"
        if zones[index] > (Zone.CHROME if is_first_rank else Zone.DOUBTFUL):
            continue
        if not block.is_heading and block.text != declared:
            continue
        length = block.text.count(" ") + 1
        if not is_first_rank and not len(titles) / 2 <= length <= 2 * len(titles):
            continue
        if block.is_link and linked_headings[block.slot] > 2:
            continue
        words = plain(block.text[:LONGEST_TITLE]).split()
        shared = sum(word in titles for word in words)
        repeats = shared > 0.6 * len(words) and shared >= 0.5 * len(titles)
        apart = zones[index] is Zone.CHROME or block.is_link
        if (repeats and not (apart and shared < 3)) or (is_first_rank and not apart):
            score = 3 * repeats + 1.5 * is_first_rank + 0.2 * block.is_heading - 2 * apart
            if score > best_score:
                best, best_score = index, score
    return best


def title_of(markup: Markup, headline: TextBlock | None) -> str | None:
    declared = declared_title(markup)
    if headline is not None and len(headline.text) <= LONGEST_TITLE:
        written = tidy(headline.text)
        words, titles = plain(written).split(), set(plain(f"{declared} {markup.title}").split())
        shared = sum(word in titles for word in words)
        # Older sites give every page their own name for a title.
        if shared > 0.6 * len(words) or len(words) > 2 * len(declared.split()):
            return written or None
    return declared or None


def declared_title(markup: Markup) -> str:
    """What the head calls the page, without the site's name."""
    title = tidy((markup.meta.get("og:title") or markup.title)[:LONGEST_TITLE])
    parts = [part for part in TITLE_SEPARATOR.split(title) if part]
    site = tidy(markup.meta.get("og:site_name", ""))
    if len(parts) < 2:
        return title
    if site in parts:
        return max((part for part in parts if part != site), key=_size, default=site)
    return parts[0] if len(parts[0].split()) > 3 else max(parts, key=_size)


def _size(text: str) -> int:
    return len(plain(text))


def published(markup: Markup, url: str, near_headline: Sequence[TextBlock]) -> str | None:
    """Structured metadata first, then a date line by the headline, then a date in the URL."""
    declared = list(filter(None, map(parse_date, _declared_dates(markup))))
    if not declared:
        return next(filter(None, map(parse_date, _written_dates(markup, url, near_headline))), None)
    # Of two spellings of one moment, that in the publisher's zone has the publisher's day.
    moment = datetime.fromisoformat(declared[0])
    alike = [date for date in declared if datetime.fromisoformat(date) == moment]
    return max(alike, key=lambda date: bool(datetime.fromisoformat(date).utcoffset()))


def _declared_dates(markup: Markup) -> Iterator[str]:
    if declared := markup.meta.get("article:published_time"):
        yield declared
    for data in markup.linked_data[:_MOST_LINKED_DATA]:
        found = sorted(_DATE_PUBLISHED.finditer(data), key=lambda date: "Published" not in date[0])
        yield from (date[1].replace("\\/", "/") for date in found[:3])
    yield from filter(None, map(markup.meta.get, _DATE_META.split()))


def _written_dates(markup: Markup, url: str, near_headline: Sequence[TextBlock]) -> Iterator[str]:
    if not near_headline:
        return
    if node := markup.tree.css_first('[itemprop~="datePublished"], time[pubdate], time.published'):
        yield node.attrs.get("datetime") or node.attrs.get("content") or node.text()[:200]

    lines: list[tuple[bool, str]] = []
    for block in near_headline:
        if block.datetime or (len(block.text) <= _LONGEST_DATE_LINE and _YEAR.search(block.text)):
            words = plain(block.text[:_LONGEST_DATE_LINE])
            labelled = bool(phrases("published").search(words))
            if labelled or not phrases("not_published").search(_YEAR.split(words)[0]):
                if block.datetime:
                    lines.append((labelled, block.datetime))
                if labelled or _is_date_line(block):
                    lines.append((labelled, block.text))
    yield from (text for _, text in sorted(lines, key=lambda line: not line[0]))
    if dated := _DATED_PATH.search(urlsplit(url).path):
        yield f"{dated[1]}-{dated[2]:0>2}-{dated[3]:0>2}"


def _is_date_line(block: TextBlock) -> bool:
    """As against a sentence, a heading or a row that mentions a date."""
    text = block.text
    longest = 7 if block.box.tag == "p" else 14
    return (
        not block.is_heading
        and block.box.tag != "tr"
        and not text.endswith((".", "؟", "!"))
        and sum(word.isalpha() for word in text.split()) <= longest
    )
