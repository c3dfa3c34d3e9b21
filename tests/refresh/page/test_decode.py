import codecs
import re
from itertools import cycle
from random import Random

import pytest

from refreshd.refresh.page.decode import decode
from tests.shared import SHARED, needs_shared

TEXT = "افتتحت البلدية، بعد عامين من العمل، جسرا جديدا على النهر. هل يكفي؟"
PAGE = f"<html><head>{{}}</head><body><p>{TEXT}</p></body></html>"
LEGACY = ["windows-1256", "iso-8859-6"]
LABELS = [*LEGACY, "utf-8", "iso-8859-1", "windows-1251", "utf-16", "rot13", "", None]


def header(label):
    return None if label is None else f'text/html; Charset="{label}"'


@pytest.mark.parametrize("encoding", [*LEGACY, "utf-8"])
@pytest.mark.parametrize("label", LABELS)
def test_the_bytes_win_over_a_wrong_or_missing_label(encoding, label):
    for head, content_type in (("", header(label)), (f"<meta charset={label}>", None)):
        found = decode(PAGE.format(head).encode(encoding), content_type)
        assert (found.text, found.encoding) == (PAGE.format(head), encoding)


@pytest.mark.parametrize(
    "head",
    [
        '<meta http-equiv="Content-Type" content="text/html; charset=ISO-8859-6-I">',
        "<?xml version='1.0' encoding='asmo-708'?>",
        "<!-- <meta charset=cp1256> --><META CHARSET='arabic'>",
    ],
)
def test_a_label_settles_what_the_bytes_leave_open(head):
    assert decode(f"{head}نص".encode("iso-8859-6")).text == f"{head}نص"
    assert decode(f"{head}plain".encode()).encoding == "iso-8859-6"


@pytest.mark.parametrize("label", ["windows-1256", "CP1256", "x-cp1256", "win-1256", "Windows1256"])
def test_a_label_is_known_by_its_other_names(label):
    assert decode(b"plain", header(label)).encoding == "windows-1256"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16le", "utf-16be"])
@pytest.mark.parametrize("mark", ["\ufeff", ""])
@pytest.mark.parametrize("text", [PAGE, TEXT])
def test_unicode_is_read_with_or_without_its_mark(encoding, mark, text):
    found = decode((mark + text).encode(encoding), header("windows-1256"))
    assert (found.text, found.encoding) == (text, encoding)


def test_a_utf8_mark_before_legacy_bytes_is_only_a_label():
    assert decode(codecs.BOM_UTF8 + TEXT.encode("cp1256")).text == TEXT


@pytest.mark.parametrize("label", LABELS)
@pytest.mark.parametrize("cut", [b"\xd8", b"\xe2\x80", b"\xf0\x9f\x98"])
def test_a_character_cut_in_two_costs_one_character(label, cut):
    body = "<p>مقدمة".encode() + cut + f"...</p>{TEXT}".encode()
    assert decode(body, header(label)).text == f"<p>مقدمة\ufffd...</p>{TEXT}"


@pytest.mark.parametrize(("new", "old"), [(1, 20), (1, 1), (20, 1)])
def test_a_page_half_moved_to_utf8_is_read_whole(new, old):
    body = f"<p>{TEXT}</p>".encode() * new + f"<p>{TEXT}</p>".encode("cp1256") * old
    assert decode(body).text == f"<p>{TEXT}</p>" * (new + old)


@pytest.mark.parametrize("misread_as", ["latin-1", "cp1256"])
def test_a_page_garbled_before_it_was_served_is_repaired(misread_as):
    assert decode(PAGE.encode().decode(misread_as).encode()).text == PAGE


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("L’été dernier, la mairie a inauguré un pont à côté du marché.", "windows-1252"),
        ("It’s a “new” bridge — © 2024", "windows-1252"),
        ("Город открыл новый мост через реку после двух лет работы.", "windows-1251"),
        ("העירייה פתחה גשר חדש מעל הנהר לאחר שנתיים של עבודה.", "windows-1255"),
        ("Ο δήμος άνοιξε μια νέα γέφυρα πάνω από το ποτάμι μετά από δύο χρόνια.", "iso-8859-7"),
        ("شهرداري پس از دو سال کار، پل تازه‌اي را گشود.", "windows-1256"),
        ("بِسْمِ اللَّهِ الرَّحْمَنِ الرَّحِيمِ", "windows-1256"),
        ("بِسْمِ اللَّهِ الرَّحْمَنِ الرَّحِيمِ", "iso-8859-6"),
    ],
)
def test_other_texts_are_read_with_or_without_a_label(text, encoding):
    assert decode(text.encode(encoding), header(encoding)).text == text
    assert decode(text.encode(encoding)).text == text


def test_the_users_charset_overrules_a_guess_but_not_a_move_to_utf8():
    assert decode(TEXT[:14].encode("cp720"), header("utf-8"), "cp720").text == TEXT[:14]
    assert decode(TEXT.encode("cp1256"), None, "iso-8859-6").encoding == "iso-8859-6"
    assert decode(TEXT.encode(), None, "windows-1256").text == TEXT


def test_no_bytes_crash_decoding():
    random = Random(1)
    pieces = [PAGE.encode(name) for name in (*LEGACY, "utf-8", "utf-16", "utf-32")]
    for _ in range(2000):
        body = b"".join(
            random.choice([random.randbytes(40), *pieces])[random.choice([0, 30]) :][
                : random.randrange(90)
            ]
            for _ in range(random.randrange(4))
        )
        label = random.choice([*LABELS, "utf-7", "idna", "unicode_escape", "zlib", "\0", "big5"])
        found = decode(body, header(label), random.choice([None, None, None, label]))
        assert found.text.encode() is not None and codecs.lookup(found.encoding)


@needs_shared
@pytest.mark.parametrize("encoding", LEGACY)
def test_every_real_page_re_encoded_gives_the_same_arabic(encoding):
    arabic = re.compile("[\u0621-\u0652]+")
    pages = sorted((SHARED / "corpus/pages").glob("*.html"))
    assert pages
    wrong = cycle([*(name for name in LEGACY if name != encoding), "utf-8", "iso-8859-1"])
    for page in pages:
        text = re.sub(r"(?i)<meta[^>]*charset[^>]*>", "", decode(page.read_bytes()).text)
        body = text.encode(encoding, "xmlcharrefreplace")
        expected = body.decode(encoding)
        for label in (encoding, next(wrong), None):
            found = decode(body, header(label)).text
            same = found == expected or arabic.findall(found) == arabic.findall(expected)
            assert same, (page.name, label)
