"""What changes on a page while its content does not."""

import re

from .fold import fold_broadly

_NOISE = re.compile(r"(?:منذ|قبل) (?:\d+ )?(?:دقيق|دقائق|دقايق|ساع)\w*|\d+ (?:مشاهد\w*|views)")


def mask_noise(passage: str) -> str:
    return "" if _NOISE.fullmatch(fold_broadly(passage)) else passage
