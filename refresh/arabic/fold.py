"""Three forms of a text: as stored, as compared, and as reduced or searched."""

import re
import unicodedata

from pyarabic import araby

_DROPPED = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f\u200b\u200e\u200f\u061c\u202a-\u202e\u2066-\u2069\ufeff]"
)
_SHAPED = re.compile("[\ufb50-\ufdf1\ufe70-\ufefc]+")
_CAUTIOUS: dict[int, str | None] = {
    **dict.fromkeys(map(ord, (*araby.TASHKEEL, araby.TATWEEL, "\u200c"))),
    **dict.fromkeys((0x622, 0x623, 0x625, 0x671), araby.ALEF),
    **{zero + n: str(n) for zero in (0x660, 0x6F0) for n in range(10)},
}


def tidy(text: str) -> str:
    text = _SHAPED.sub(lambda run: unicodedata.normalize("NFKC", run[0]), _DROPPED.sub("", text))
    return " ".join(text.split())


def fold_for_comparison(text: str) -> str:
    return " ".join(tidy(text).translate(_CAUTIOUS).split())


def fold_broadly(text: str) -> str:
    text = fold_for_comparison(text).lower()
    return text.replace(araby.ALEF_MAKSURA, araby.YEH).replace(araby.TEH_MARBUTA, araby.HEH)
