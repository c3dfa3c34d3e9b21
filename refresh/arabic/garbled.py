"""Arabic that a site itself read in the wrong encoding, and then published that way."""

import re
from collections.abc import Iterable


def _misread(encoding: str, codes: Iterable[int]) -> dict[str, int]:
    """The byte behind each character. Where windows-1252 has a gap, ISO-8859-1 shows through."""
    return {bytes([code]).decode(encoding, "ignore") or chr(code): code for code in codes}


def _any_of(table: dict[str, int], first: int, last: int) -> str:
    return "[" + "".join(shown for shown, code in table.items() if first <= code <= last) + "]"


def _utf8_seen_through(table: dict[str, int]) -> str:
    tail = _any_of(table, 0x80, 0xBF)
    two, three, four = (
        _any_of(table, *span) for span in ((0xC2, 0xDF), (0xE0, 0xEF), (0xF0, 0xF4))
    )
    return f"(?:{two}{tail}|{three}{tail}{{2}}|{four}{tail}{{3}})"


_HIGH = range(0x80, 0x100)
_WESTERN = _misread("latin-1", _HIGH) | _misread("cp1252", _HIGH)
_ARABIC = _misread("cp1256", _HIGH)
_BYTES_OF_WESTERN, _BYTES_OF_ARABIC = str.maketrans(_WESTERN), str.maketrans(_ARABIC)

# UTF-8 read as windows-1252. Two Arabic letters running are needed, as "Ø°" could be a diameter.
_WESTERN_TAIL = _any_of(_WESTERN, 0x80, 0xBF)
_WESTERN_SIGN = re.compile(f"[Ø-Û]{_WESTERN_TAIL}[Ø-Û]{_WESTERN_TAIL}")
_WESTERN_RUN = re.compile(_utf8_seen_through(_WESTERN) + "+")
# The same, done twice: each "Ø" or "Ù" has become two characters in its turn.
_TWICE_SIGN = re.compile("Ã[\x98\x99˜™][ÂÃâÅ]")
# Feh's second byte is one that windows-1252 lacks, so converters often lose it.
_LOST_FEH = re.compile("Ù[?\N{REPLACEMENT CHARACTER}]")

# UTF-8 read as windows-1256: every other letter is a tah or a zah. Real words do that by chance,
# so it takes three pairs, or an alef, which comes out as tah and a section sign.
_ARABIC_PAIR = _any_of(_ARABIC, 0xD8, 0xDB) + _any_of(_ARABIC, 0x80, 0xBF)
_GARBLED_ALEF = "\N{ARABIC LETTER ALEF}".encode().decode("cp1256")
_ARABIC_LEADS = bytes([0xD8, 0xD9]).decode("cp1256")
# A pattern for each lead, as one that starts with a literal is found several times as fast.
_ARABIC_SIGNS = [
    re.compile(
        f"{lead}{_any_of(_ARABIC, 0x80, 0xBF)}(?:(?<={_GARBLED_ALEF})|{_ARABIC_PAIR}){_ARABIC_PAIR}"
    )
    for lead in _ARABIC_LEADS
]
_IN_ARABIC_WORD = re.compile("[\N{ARABIC LETTER HAMZA}-\N{ARABIC WAVY HAMZA BELOW}\u0670-\u06d3]")
_AFTER_WORD = "\N{ARABIC COMMA}\N{ARABIC SEMICOLON}\N{ARABIC QUESTION MARK}\N{NO-BREAK SPACE}«»…”"
_OTHER_SCRIPT = re.compile("[\u0180-\u05ff\u0700-\u1fff]")
_ARABIC_RUN = re.compile(_utf8_seen_through(_ARABIC) + "+")

# windows-1256 read as windows-1252, in which the article is "Çá".
_LEGACY_SIGN = re.compile("Çá[À-ÿ]{2}")
_LEGACY_RUN = re.compile(_any_of(_WESTERN, 0x80, 0xFF) + "+")


def repair(text: str) -> str:
    """The text with garbled Arabic put right. Text that shows no sign of it is left alone."""
    if "Ã" in text and _TWICE_SIGN.search(text):
        text = _WESTERN_RUN.sub(_from_western, text)
    if ("Ø" in text or "Ù" in text) and _WESTERN_SIGN.search(feh := _LOST_FEH.sub("Ù\x81", text)):
        text = _WESTERN_RUN.sub(_from_western, feh)
    if "Ç" in text and _LEGACY_SIGN.search(text):
        text = _LEGACY_RUN.sub(_from_legacy, text)
    if any(sign.search(text) for sign in _ARABIC_SIGNS):
        text = _ARABIC_RUN.sub(_from_arabic, text)
    return text


def _from_western(run: re.Match[str]) -> str:
    return _as_utf8(run[0], _BYTES_OF_WESTERN)


def _from_arabic(run: re.Match[str]) -> str:
    """Sound Arabic on the same page makes such runs by chance, inside a word or at its end."""
    if _IN_ARABIC_WORD.search(_neighbours(run)) or (len(run[0]) == 2 and run[0][1] in _AFTER_WORD):
        return run[0]
    repaired = _as_utf8(run[0], _BYTES_OF_ARABIC)
    return run[0] if _OTHER_SCRIPT.search(repaired) else repaired


def _as_utf8(run: str, table: dict[int, int]) -> str:
    try:
        return run.translate(table).encode("latin-1").decode()
    except UnicodeError:
        return run


def _neighbours(run: re.Match[str]) -> str:
    return run.string[max(0, run.start() - 1) : run.start()] + run.string[run.end() : run.end() + 1]


def _from_legacy(run: re.Match[str]) -> str:
    if any(letter.isalpha() for letter in _neighbours(run)):
        return run[0]
    return run[0].translate(_BYTES_OF_WESTERN).encode("latin-1").decode("cp1256")
