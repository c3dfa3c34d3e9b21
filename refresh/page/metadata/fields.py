"""A page's fields, each read when it is first asked for."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from ...arabic.dates import parse_date
from ..edits.fields import changed_fields
from ..edits.identity import attachment_key, author_key, image_key
from ..edits.records import Reading
from ..findings import Details
from ..html.html_page import HtmlPage
from ..html.outline import Outline
from ..html.zones import Zone
from ..text.text_forms import short_digest
from .authors import author_of
from .dates import Dates
from .layout import Layout
from .linked_data import LinkedData
from .media import MainImage, attachments_of, main_image
from .rights import licence_of, terms_of
from .site_names import SiteNames
from .titles import title_of
from .topics import description_of, topics_of

_XHTML = "application/xhtml+xml"
# In seconds. Clocks are set from 12 hours behind UTC to 14 ahead.
_ZONES = (-12 * 3600, 0, 14 * 3600)


class PageFields:
    """`content` and `headline` index the outline's blocks, to which `zones` is parallel."""

    def __init__(
        self,
        page: HtmlPage,
        outline: Outline,
        zones: Sequence[Zone],
        content: Sequence[int],
        headline: int | None,
        is_hub: bool,
    ) -> None:
        self._page, self._markup = page, page.markup
        self._layout = Layout(outline, zones, content, headline, is_hub)
        self._story = None if is_hub else self._layout

    @cached_property
    def title(self) -> str | None:
        return title_of(self._markup, self._data, self._page.url, self._layout, self._site)

    @property
    def published(self) -> str | None:
        return self._dates.published

    @cached_property
    def details(self) -> Details:
        """All but the blocks and the comments."""
        page, data = self._page, self._data
        section, tags = topics_of(self._markup, data, self._story, self.title)
        is_xhtml = (page.capture.content_type or "").lower().startswith(_XHTML)
        return Details(
            media_type=_XHTML if is_xhtml else "text/html",
            author=self._author,
            modified=self._dates.modified,
            section=section,
            tags=tags,
            description=description_of(self._markup, data),
            image=self._image.url,
            attachments=self._watched.details.attachments if self._watched.details else (),
            **self.terms,
        )

    @cached_property
    def terms(self) -> dict[str, Any]:
        """The licence and the opt-outs, as arguments for `Details`."""
        page = self._page
        return terms_of(page.capture, page) | {
            "licence": licence_of(page, self._data, self._layout)
        }

    @cached_property
    def digest(self) -> int:
        """Where it is as before, `changed_from` is false."""
        details = self._watched.details or Details()
        files = sorted(attachment_key(each.url) for each in details.attachments)
        keys = (author_key(details.author or ""), image_key(details.image or ""))
        return short_digest([(self._watched.published or "")[:10], *keys, *files])

    def changed_from(self, old: "PageFields") -> bool:
        """Whether the date, author, main image or an attachment was corrected or swapped."""
        changed = changed_fields(old._watched, self._watched).keys()
        return bool(changed - {"published"}) or (bool(changed) and not self._is_restamped(old))

    def _is_restamped(self, old: "PageFields") -> bool:
        """Whether the date moved only because it tells the day of the visit or of the last save."""
        if all(
            len(f.published or "") > 10 and f.published == f._dates.modified for f in (old, self)
        ):
            return True
        day = (self.published or "")[:10]
        is_later = day > (old.published or "")[:10]
        return is_later and (not self._dates.is_labelled or day in self._todays())

    def _todays(self) -> set[str]:
        """By the clock, and by the date that the page shows above its headline."""
        layout, now = self._layout, self._page.capture.fetched_at
        above = zip(layout.blocks[: layout.start], layout.zones, strict=False)
        shown = [block.text for block, zone in above if zone is Zone.CHROME]
        days = {(parse_date(text) or "")[:10] for text in (*shown, *layout.outline.counters[:5])}
        if now is not None:
            days |= {datetime.fromtimestamp(now + zone, UTC).date().isoformat() for zone in _ZONES}
        return days

    @cached_property
    def _watched(self) -> Reading:
        """A hub's date, author and image are those of whatever story leads it."""
        attachments = attachments_of(self._page, self._layout)
        if self._story is None:
            return Reading(None, None, (), Details(attachments=attachments))
        image = self._image.url if self._image.is_shown else None
        details = Details(author=self._author, image=image, attachments=attachments)
        return Reading(None, self.published, (), details)

    @cached_property
    def _data(self) -> LinkedData:
        return LinkedData(self._markup.linked_data)

    @cached_property
    def _dates(self) -> Dates:
        return Dates(self._markup, self._data, self._page.url, self._layout)

    @cached_property
    def _author(self) -> str | None:
        return author_of(self._markup, self._data, self._layout, self._site)

    @cached_property
    def _image(self) -> MainImage:
        return main_image(self._page, self._data, self._story)

    @cached_property
    def _site(self) -> SiteNames:
        return SiteNames(self._markup, self._data, self._page.url, self._layout)
