"""Seeded texts, and the ways of spelling them that must not count as a change."""

import unicodedata

from pyarabic import araby

LETTERS = "ابتثجحخدذرزسشصضطظعغفقكلمنهويةىءؤئ"
_MARKS = (*araby.TASHKEEL, "\N{ARABIC LETTER SUPERSCRIPT ALEF}")
_BIDI = "\u200e\u200f\u061c\u202b\u202c\u2067\u2069\u200b\ufeff"
_SHAPES = {}
for _code in range(0xFE80, 0xFEF5):
    _SHAPES.setdefault(unicodedata.normalize("NFKC", chr(_code)), []).append(chr(_code))

_AWKWARD = (
    "ءآأإؤئاويىةهلٱیکۀ\u0640\u064b\u064e\u0651\u0653\u0654\u0655\u0670\u06e5\u08f0\u200c\u200d\u200f"
    "\ufe70\ufe71\ufefb\ufc5e\ufdf2\ufdfa\ufdfc\ud800\x00\x85\xa0\xad\t\n  ٣۴5٫.,-eEİß\u0301ﬁ½"
    "ØÙ§…„Çáãطظ&#;"
)


def awkward_text(random):
    """Text made of the characters that folding treats specially, and of any others."""
    return "".join(
        random.choice(_AWKWARD) if random.random() < 0.9 else chr(random.randrange(0x11000))
        for _ in range(random.randrange(12))
    )


def sentence(random, length=12):
    def word():
        if random.random() < 0.15:
            return str(random.randrange(3000))
        return "".join(random.choices(LETTERS, k=random.randint(2, 7)))

    return " ".join(word() for _ in range(length)) + "."


def respell(text, random):
    """The same text with other vowel marks, tatweel, alefs, digits, shapes, marks and spaces."""
    out = []
    for character in text:
        if character == " ":
            out.append(random.choice([" ", "  ", "\xa0", " \n", " " + random.choice(_BIDI)]))
        elif character.isdecimal():
            out.append(chr(random.choice([0x30, 0x660, 0x6F0]) + int(character)))
        elif character in "اأإآ" or character in LETTERS:
            letter = random.choice("اأإآ") if character in "اأإآ" else character
            out.append(random.choice(_SHAPES[letter]) if random.random() < 0.3 else letter)
            out.append(random.choice(["", "", araby.TATWEEL, random.choice(_MARKS)]))
        else:
            out.append(character)
    return "".join(out)
