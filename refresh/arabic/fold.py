"""Three forms of a text: as stored, as compared, and as reduced or searched.

Each function first asks whether the text holds anything but plain letters and punctuation. Most
passages do not, and cost a few `str.replace` calls.
"""

import re
import unicodedata
from typing import Literal

from pyarabic import araby

from .garbled import repair

_JOINERS = "\N{ZERO WIDTH NON-JOINER}\N{ZERO WIDTH JOINER}"
_LETTERS = f"{araby.HAMZA}-{araby.GHAIN}{araby.FEH}-{araby.YEH}"
_PUNCTUATION = f"{araby.COMMA}{araby.SEMICOLON}{araby.QUESTION}«»“”‘’–—…•·"
_MARKS = f"{araby.FATHATAN}-{araby.SUKUN}{araby.TATWEEL}"
_DIGITS = f"{araby.ZERO}-{araby.NINE}"
_NOT_PLAIN = re.compile(f"[^ -~{_LETTERS}{_PUNCTUATION}]")
_NOT_TIDY = re.compile(f"[^ -~\t\r\n{_LETTERS}{_PUNCTUATION}{_MARKS}{_DIGITS}]")
# Latin, Persian and Urdu letters, digits and signs: visible, and the same in every normal form
# that is composed.
_SETTLED = "\xa1-\xac\xae-\xff\u066a-\u066d\u0679-\u06d4\u06f0-\u06f9\u2190-\u21ff"
_NON_JOINER = "\N{ZERO WIDTH NON-JOINER}"
_UNSETTLED = re.compile(
    f"[^ -~\t\r\n{_LETTERS}{_PUNCTUATION}{_MARKS}{_DIGITS}{_SETTLED}{_NON_JOINER}]"
)
_DIACRITIC = re.compile(f"[{''.join(araby.DIACRITICS)}{araby.TATWEEL}{_NON_JOINER}]")

# Controls other than white space, the soft hyphen, zero-width spaces and the marks of direction.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\N{SOFT HYPHEN}\N{ARABIC LETTER MARK}"
    "\N{ZERO WIDTH SPACE}\N{LEFT-TO-RIGHT MARK}\N{RIGHT-TO-LEFT MARK}"
    "\N{LEFT-TO-RIGHT EMBEDDING}-\N{RIGHT-TO-LEFT OVERRIDE}\N{WORD JOINER}-\N{NOMINAL DIGIT SHAPES}"
    "\N{ZERO WIDTH NO-BREAK SPACE}\ufffe\uffff]"
)
# Shapes of letters. The ligatures of whole phrases, from U+FDFA on, are signs and stay as written.
_SHAPES = re.compile("[\ufb00-\ufb06\ufb50-\ufdf9\ufe70-\ufefc]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# Entities that were escaped a second time, and so outlive the HTML parser.
_ENTITY = r"&#(?:(1[5-7][0-9]{2})|[xX]0?(6[0-9a-fA-F]{2}));"
_ENTITIES, _ONE_ENTITY = re.compile(f"(?:{_ENTITY}){{3}}"), re.compile(_ENTITY)

_ALEFS = (araby.ALEF_HAMZA_ABOVE, araby.ALEF_HAMZA_BELOW, araby.ALEF_MADDA)
_SAME_SIGN = {
    **{digit: str(value) for value, digit in enumerate(araby.NUMBERS_EAST)},
    **{digit: str(value) for value, digit in enumerate(araby.NUMBERS_PERS)},
    **{sign: unicodedata.normalize("NFKC", sign) for sign in "\ufdfa\ufdfb\ufdfc"},
    **dict.fromkeys("\N{ARABIC LETTER ALEF WASLA}\u0672\u0673", araby.ALEF),
    "\N{ARABIC DECIMAL SEPARATOR}": ".",
    "\N{ARABIC THOUSANDS SEPARATOR}": ",",
    "\N{ARABIC PERCENT SIGN}": "%",
}
_SIGN = re.compile(f"[{''.join(_SAME_SIGN)}]")
# The marks of Quranic spelling that pyarabic's list lacks, and the selectors of emoji styles.
_RARE_MARKS = re.compile(
    f"[{araby.SMALL_WAW}{araby.SMALL_YEH}\u08d3-\u08ff\ufe00-\ufe0f{_JOINERS}]"
)

# The letters that Persian and Urdu keyboards type for Arabic ones.
_SAME_LETTER = {
    "\N{ARABIC LETTER FARSI YEH}": araby.YEH,
    "\N{ARABIC LETTER KEHEH}": araby.KAF,
    "\N{ARABIC LETTER HEH GOAL}": araby.HEH,
    "\N{ARABIC LETTER HEH DOACHASHMEE}": araby.HEH,
    "\N{ARABIC LETTER HEH WITH YEH ABOVE}": araby.HEH,
    "\N{ARABIC LETTER HEH GOAL WITH HAMZA ABOVE}": araby.HEH,
    "\N{ARABIC LETTER TEH MARBUTA GOAL}": araby.HEH,
}
_ACCENTS = re.compile("[\N{COMBINING GRAVE ACCENT}-\N{COMBINING LATIN SMALL LETTER X}]")
_HAMZAS = araby.HAMZA + araby.YEH_HAMZA
# Egypt writes on a yeh, or on the line, the hamza that others write on a waw.
_HAMZA_BEFORE_WAW = re.compile(
    f"[{_HAMZAS}](?<![{_HAMZAS}].)[{_HAMZAS}]*+(?=[{araby.WAW}{araby.WAW_HAMZA}])"
)
_PIECE = 1000
_PIECES = re.compile(rf"(?s).{{1,{_PIECE}}}(?!\S)|.{{1,{_PIECE}}}")
_SPACE_IN_FIGURES = re.compile(r" (?=[\d., -])(?:(?<=\d )(?=[.,-]? ?\d)|(?<=\d[.,] )(?=\d))")


def tidy(text: str) -> str:
    """The stored form: the published spelling, with plain letter shapes and single spaces."""
    while True:
        before = text
        if "&#" in text and _ENTITIES.search(text):
            text = _ONE_ENTITY.sub(_from_entity, text)
        if not _NOT_TIDY.search(text):
            return single_spaced(text)
        # Garbled Arabic is full of what look like controls and spaces, so it is repaired first.
        text = repair(text)
        text = single_spaced(_visible(text) if _UNSETTLED.search(text) else text)
        if text == before:
            return text


def single_spaced(text: str) -> str:
    """One space for each run of white space, and none at the ends."""
    text = text.strip()
    # No white space but the space itself is printable. Asking is far quicker than splitting.
    return text if text.isprintable() and "  " not in text else " ".join(text.split())


def _from_entity(entity: re.Match[str]) -> str:
    return chr(int(entity[1]) if entity[1] else int(entity[2], 16))


def _visible(text: str) -> str:
    text = _SURROGATE.sub("\N{REPLACEMENT CHARACTER}", _INVISIBLE.sub("", text))
    # NFKC seats a lone vowel mark on a space.
    return _SHAPES.sub(lambda shape: unicodedata.normalize("NFKC", shape[0]).lstrip(), text)


def fold_for_comparison(text: str) -> str:
    """Cautious folding: of vowel marks, tatweel, the hamza on an alef and the script of digits.

    Letters that tell words apart stay apart: alef maksura and yeh, teh marbuta and heh.
    """
    if _NOT_PLAIN.search(text):
        text = single_spaced(_unmarked(text))
    elif "  " in text:
        text = " ".join(text.split())
    for alef in _ALEFS:
        text = text.replace(alef, araby.ALEF)
    return text.strip()


def _unmarked(text: str) -> str:
    if rare := _UNSETTLED.search(text):
        # A hamza typed as a mark on a waw or yeh is a letter, so it is composed before marks go.
        text = _normal("NFC", araby.strip_tatweel(_RARE_MARKS.sub("", _visible(text))))
    text = _DIACRITIC.sub("", text)
    text = _SIGN.sub(lambda sign: _SAME_SIGN[sign[0]], text)
    return _normal("NFC", text) if rare else text


def _normal(form: Literal["NFC", "NFKD"], text: str) -> str:
    """In pieces, since Python takes quadratic time to sort a long run of marks."""
    if len(text) <= _PIECE:
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, piece) for piece in _PIECES.findall(text))


def unspaced(compared: str) -> str:
    """The form to digest: no spaces, but for those that keep two figures apart."""
    return _SPACE_IN_FIGURES.sub("\t", compared).replace(" ", "")


def fold_broadly(text: str) -> str:
    """Folding for reduction and search: also of case, accents and letters that people mix up."""
    if text.isascii() and text.isprintable():
        return single_spaced(text).lower()
    text = fold_for_comparison(text)
    if _NOT_PLAIN.search(text):
        text = _normal("NFKD", _normal("NFKD", text).casefold())
        text = fold_for_comparison(_ACCENTS.sub("", text))
        for letter, usual in _SAME_LETTER.items():
            text = text.replace(letter, usual)
    if araby.HAMZA in text or araby.YEH_HAMZA in text:
        text = _HAMZA_BEFORE_WAW.sub(araby.WAW, text)
    text = text.lower().replace(araby.WAW_HAMZA, araby.WAW).replace(araby.YEH_HAMZA, araby.YEH)
    return text.replace(araby.ALEF_MAKSURA, araby.YEH).replace(araby.TEH_MARBUTA, araby.HEH)


def without_direction_marks(text: str) -> str:
    """Drop the invisible direction marks that come along when right-to-left text is pasted."""
    if text.isascii():
        return text
    return "".join(
        character
        for character in text
        if unicodedata.category(character) != "Cf" or character == "\N{ZERO WIDTH NON-JOINER}"
    )


def ascii_digits(text: str) -> str:
    """Arabic-Indic and Persian digits, and Arabic number separators, as ASCII."""
    text = text.replace("\N{ARABIC DECIMAL SEPARATOR}", ".")
    text = text.replace("\N{ARABIC THOUSANDS SEPARATOR}", "_")
    return re.sub(r"[^\D0-9]", lambda digit: str(int(digit[0])), text)
