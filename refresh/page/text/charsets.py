"""The names by which pages declare their encodings, and the codecs that they mean."""

import codecs
import re

UTF8, WESTERN = "utf-8", "windows-1252"
WINDOWS_ARABIC, ISO_ARABIC = "windows-1256", "iso-8859-6"

# As in the WHATWG Encoding Standard, a label means the superset that its users really write.
_NAMES = {
    **{f"cp125{n}": f"windows-125{n}" for n in range(9)},
    **{f"iso8859-{n}": f"iso-8859-{n}" for n in (*range(2, 9), 10, 13, 14, 15, 16)},
    **{
        codecs.lookup(name).name: name
        for name in (
            *(UTF8, "utf-16le", "utf-16be", "cp720", "cp864", "mac-arabic", "mac-farsi"),
            *("cp866", "cp874", "koi8-r", "koi8-u", "macintosh", "mac-cyrillic"),
            *("gb18030", "big5hkscs", "euc-jp", "iso-2022-jp", "cp932", "cp949"),
        )
    },
    **dict.fromkeys(("ascii", "iso8859-1"), WESTERN),
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    **dict.fromkeys(("tis-620", "iso8859-11"), "cp874"),
    "iso8859-9": "windows-1254",
    "utf-8-sig": UTF8,
    "utf-16": "utf-16le",
    "big5": "big5hkscs",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
}
_CODE_PAGE = re.compile(r"(?:windows|win|cp|ms|dos|ansi)?[-_ ]?(\d{3,4})")
_AFFIX = re.compile(r"^x-|(?<=8859-[68])-[ie]$")

_PARAMETER = re.compile(r"""charset\s{0,9}=[\s"']{0,9}([\w.:-]{1,40})""", re.IGNORECASE | re.ASCII)
_IN_MARKUP = re.compile(
    rb"""<(?:!--.*?(?:-->|\Z)|(?:meta\s[^<>]{0,300}?charset|\?xml\s[^<>]{0,99}?encoding)"""
    rb"""\s{0,9}=[\s"']{0,9}([\w.:-]{1,40}))""",
    re.IGNORECASE | re.DOTALL,
)
# Browsers look at 1,024 bytes first, but obey a later tag too, and templates put scripts before it.
_HEAD_BYTES = 16_384


def encoding_named(label: str | None) -> str | None:
    """The encoding of the web that a label means, by a name that Python knows too."""
    label = _AFFIX.sub("", (label or "").strip().lower())
    if page := _CODE_PAGE.fullmatch(label):
        label = f"cp{page[1]}"
    try:
        return _NAMES.get(codecs.lookup(label).name)
    except (LookupError, ValueError):
        return None


def declared_encodings(body: bytes, content_type: str | None) -> list[str]:
    """What the header says, and then what the XML prolog or a meta tag says."""
    labels = _PARAMETER.findall(content_type or "")[:1]
    in_markup = (found[1] for found in _IN_MARKUP.finditer(body, 0, _HEAD_BYTES) if found[1])
    labels.append(next(in_markup, b"").decode())
    return [name for name in map(encoding_named, labels) if name]
