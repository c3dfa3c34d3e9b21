"""Which of a page's watched fields differ between two versions."""

from ...arabic.fold import fold_for_comparison, unspaced
from ...arabic.noise import mask_noise
from .identity import attachment_key, author_key, image_key, is_same_day
from .records import FieldChange, Reading


def changed_fields(old: Reading, new: Reading) -> dict[str, FieldChange]:
    """A value that one side lacks was not read there, which says nothing of an edit."""
    found = {}
    if old.title and new.title and _titles_differ(old.title, new.title):
        found["title"] = FieldChange(old.title, new.title)
    if old.published and new.published and not is_same_day(old.published, new.published):
        found["published"] = FieldChange(old.published, new.published)
    was, now = old.details, new.details
    if was is None or now is None:
        return found
    if was.author and now.author and author_key(was.author) != author_key(now.author):
        found["author"] = FieldChange(was.author, now.author)
    if was.image and now.image and image_key(was.image) != image_key(now.image):
        found["image"] = FieldChange(was.image, now.image)
    before, after = ({attachment_key(a.url) for a in each.attachments} for each in (was, now))
    if before and after and before != after:
        found["attachments"] = FieldChange(was.attachments, now.attachments)
    return found


def _titles_differ(old: str, new: str) -> bool:
    forms = (unspaced(fold_for_comparison(mask_noise(title))) for title in (old, new))
    return old != new and len(set(forms)) > 1
