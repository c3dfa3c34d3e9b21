import json
import random
import re
import runpy

import pytest

from refreshd.refresh.page.comparison import compare
from refreshd.refresh.page.findings import BlockType, Capture, Kind, Verdict
from refreshd.refresh.page.formats.pdf import file
from refreshd.refresh.page.formats.pdf.bidi import reading_order
from tests.shared import SHARED, needs_shared

from .files import PARAGRAPHS, flow, image, line, passages, pdf, read, rule, true_maps, wrap

TABLE = [
    ("السلعة", "الوحدة", "السعر"),
    ("سكر أبيض", "كيلو", "12.50"),
    ("زيت الذرة", "", "48"),
    ("أرز", "طن", "9,000"),
]


def refusal(body):
    rejection = read(body, "a.pdf").rejection
    return rejection.verdict, rejection.reason


def test_lines_become_paragraphs_that_know_their_page():
    first = [line("قرار وزاري", 540, 100, size=18), *flow(PARAGRAPHS[:2])]
    document = read(pdf([first, flow(PARAGRAPHS[2:])])).document
    assert document.passages == ("قرار وزاري", *PARAGRAPHS)
    assert [(block.type, block.page) for block in document.details.blocks] == [
        (BlockType.HEADING, 1),
        *((BlockType.PARAGRAPH, page) for page in (1, 1, 2, 2)),
    ]
    assert (document.kind, document.language) == (Kind.DOCUMENT, "ar")
    assert (document.details.media_type, document.details.ocr) == ("application/pdf", False)


def test_short_last_lines_end_paragraphs_that_no_space_parts():
    assert passages(pdf([flow(PARAGRAPHS, gap=0, width=420)])) == PARAGRAPHS


def test_a_paragraph_runs_on_to_the_next_page():
    lines = wrap(long := f"{PARAGRAPHS[0][:-1]} {PARAGRAPHS[1]}", 480)
    pages = [
        [line(text, 540, top + 16 * index) for index, text in enumerate(part)]
        for top, part in ((680, lines[:2]), (150, lines[2:]))
    ]
    assert passages(pdf(pages)) == [long]


def shifted_maps(character):
    """As Word writes for justified text: a third of the glyphs have another letter's text."""
    chance = random.Random(character)
    is_wrong = character > "\ufe00" and chance.random() < 0.33
    return chance.choice("اولمخ ") if is_wrong else true_maps(character)


@pytest.mark.parametrize("cmap", [True, False], ids=["by the cmap", "by shape"])
@pytest.mark.parametrize(
    "maps",
    [
        pytest.param(lambda character: character, id="presentation forms"),
        pytest.param(lambda character: true_maps(character)[::-1], id="reversed ligatures"),
        pytest.param(lambda character: true_maps(character)[-1], id="half of each ligature"),
        pytest.param(lambda c: {"5": "٥", "0": "٠"}.get(c, true_maps(c)), id="mixed digits"),
        pytest.param(lambda c: chr(0xA1 + ord(c) % 90) if c > "~" else c, id="Latin for Arabic"),
        pytest.param(shifted_maps, id="shifted"),
        pytest.param(None, id="none"),
    ],
)
def test_a_bad_font_map_is_mended(maps, cmap):
    assert passages(pdf([flow(PARAGRAPHS)], maps, cmap)) == PARAGRAPHS


def test_a_sound_map_is_left_alone_where_its_words_are_unusual():
    text = ["زار تشايكوفسكي وضظغ مدينتي كوالالمبور وأوغادوغو ثم ريكيافيك.", *PARAGRAPHS[:1]]
    assert passages(pdf([flow(text)], cmap=False)) == text


@pytest.mark.parametrize(
    "text",
    [
        "يعمل البرنامج على Python 3.11 أو أحدث",
        "صدر القرار رقم (229) بتاريخ 1442/4/9 في الرياض",
        "بلغ الدين 1,250.75 مليون في عام 2022م فقط",
        "راجع البنك المركزي (SAMA) قبل السفر",
        "An English page (with brackets) stays as it is.",
    ],
)
def test_numbers_and_foreign_words_keep_their_order(text):
    assert passages(pdf([[line(text, 540, 200)]])) == [text]


@pytest.mark.parametrize(
    ("drawn", "read_as"),
    [
        ("%5 ومن", "نمو 5%"),
        ("5% ومن", "نمو 5%"),
        ("12-23 مقر", "رقم 23-12"),
        ("Miktex .1", "1. Miktex"),
        ("print(x) رمأ", "أمر print(x)"),
        ("نمPython", "Python من"),
    ],
)
def test_a_line_is_read_from_the_right(drawn, read_as):
    assert reading_order(drawn, right_to_left=True) == read_as


def test_a_long_run_of_digits_stays_whole():
    assert reading_order("7" * 300 + " مقر", right_to_left=True) == "رقم " + "7" * 300


def test_tatweel_that_only_fills_the_line_goes():
    assert passages(pdf([[line("المملكـــة عــام 1445هـ", 540, 200)]])) == ["المملكة عام 1445هـ"]


def test_text_that_is_drawn_twice_to_look_bold_is_read_once():
    assert passages(pdf([[line("الفصل الأول", x, 200) for x in (540, 540.3)]])) == ["الفصل الأول"]


def test_a_slanting_watermark_is_no_text():
    mark = line("نسخة غير رسمية", 400, 300, size=40, matrix="0.7 0.7 -0.7 0.7")
    assert passages(pdf([[mark, *flow(PARAGRAPHS)]])) == PARAGRAPHS


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_turned_page_reads_the_same(turn):
    assert passages(pdf([flow(PARAGRAPHS)], page_keys=f"/Rotate {turn}")) == PARAGRAPHS


@pytest.mark.parametrize("order", ["right first", "left first", "row by row"])
def test_columns_are_read_from_the_right(order):
    right, left = flow(PARAGRAPHS[:2], 540, 225), flow(PARAGRAPHS[2:], 295, 225)
    drawn = {"right first": right + left, "left first": left + right}.get(order)
    drawn = drawn or sorted(right + left, key=lambda text: text.split()[-5])
    title = line("قرار وزاري بشأن أسعار السلع الأساسية", 450, 110, size=16)
    assert passages(pdf([[title, *drawn]])) == ["قرار وزاري بشأن أسعار السلع الأساسية", *PARAGRAPHS]


@pytest.mark.parametrize("ruled", [True, False])
def test_a_table_is_read_by_rows_and_keeps_its_empty_cells(ruled):
    drawn = flow(PARAGRAPHS[:1])
    for y, row in zip(range(300, 400, 25), TABLE, strict=True):
        drawn += [line(text, x, y) for text, x in zip(row, (535, 375, 215), strict=True) if text]
    if ruled:
        drawn += [rule(60, y, 540, y) for y in range(283, 400, 25)]
        drawn += [rule(x, 283, x, 383) for x in (60, 220, 380, 540)]
    document = read(pdf([drawn])).document
    assert document.passages[1:] == (
        "السلعة | الوحدة | السعر",
        "سكر أبيض | كيلو | 12.50",
        "زيت الذرة | | 48",
        "أرز | طن | 9,000",
    )
    assert [(b.table, b.header) for b in document.details.blocks[1:3]] == [(1, True), (1, False)]


def test_running_heads_and_page_numbers_go_and_numbered_headings_stay():
    pages = [
        [
            line("الجريدة الرسمية - العدد 51", 540, 50),
            line(f"المادة {number}", 540, 100),
            *flow([paragraph], top=130),
            line(f"صفحة {number} من 4", 330, 800),
        ]
        for number, paragraph in enumerate(PARAGRAPHS, 1)
    ]
    expected = [text for n, p in enumerate(PARAGRAPHS, 1) for text in (f"المادة {n}", p)]
    assert passages(pdf(pages)) == expected


def compared(old, new):
    return compare(Capture("http://a.example/a.pdf", old), Capture("http://a.example/a.pdf", new))


def test_a_file_saved_again_in_another_layout_is_no_change():
    old = pdf([flow(PARAGRAPHS)], info={"Title": "مسودة", "ModDate": "D:20240101"})
    pages = [
        [*flow(part, width=300, size=13), line(number, 300, 800)]
        for number, part in (("1", PARAGRAPHS[:1]), ("2", PARAGRAPHS[1:]))
    ]
    new = pdf(pages, shifted_maps, info={"Title": "قرار", "ModDate": "D:20250101"})
    found = compared(old, new)
    assert (found.changed, found.refused) == (False, None)


def test_one_changed_figure_is_a_change_of_its_paragraph():
    edited = [paragraph.replace("2500", "3500") for paragraph in PARAGRAPHS]
    found = compared(pdf([flow(PARAGRAPHS)]), pdf([flow(edited)]))
    assert (found.removed, found.added) == ((PARAGRAPHS[1],), (edited[1],))


@pytest.mark.parametrize(
    ("own", "link", "title"),
    [
        ("لائحة الأسعار", "قرار 12", "لائحة الأسعار"),
        ("Microsoft Word - final2.docx", "قرار 12", "قرار 12"),
        ("", "قرار 12", "قرار 12"),
        ("", "اضغط هنا للتحميل (PDF, 2 MB)", "قرار وزاري"),
        ("Untitled-1", None, "قرار وزاري"),
    ],
)
def test_the_title_falls_back_on_the_link_and_then_on_the_heading(own, link, title):
    body = pdf([[line("قرار وزاري", 540, 100, size=18), *flow(PARAGRAPHS)]], info={"Title": own})
    assert read(body, link_text=link).document.title == title


def test_a_scan_is_refused_without_ocr_and_named_where_it_is_one_page_of_several():
    scan = image(flow(PARAGRAPHS[2:]))
    assert refusal(pdf([scan]))[0] is Verdict.NEEDS_OCR
    found = read(pdf([flow(PARAGRAPHS[:2]), scan]))
    assert list(found.document.passages) == PARAGRAPHS[:2]
    assert "page 2 could not be read" in found.problems[0]


def test_garbage_that_cannot_be_mended_is_never_text():
    body = pdf([flow(PARAGRAPHS)], lambda c: chr(0xA1 + ord(c) % 90) if c > "~" else c)
    assert refusal(body.replace(b"/FontFile2", b"/FontFileX"))[0] is Verdict.NEEDS_OCR


def test_a_file_cut_off_anywhere_is_refused():
    body = pdf([flow(PARAGRAPHS[:2]), flow(PARAGRAPHS[2:])])
    assert {refusal(body[:end])[0] for end in range(1, len(body) - 2, 997)} == {Verdict.BROKEN}


@pytest.mark.parametrize(("stream", "page"), [(0, 1), (1, 1), (3, 2)], ids=["font", "map", "text"])
def test_damage_is_not_taken_for_an_edit(stream, page):
    body = pdf([flow(PARAGRAPHS[:2]), flow(PARAGRAPHS[2:])])
    at = [end.start() for end in re.finditer(b"endstream", body)][stream] - 60
    damaged = body[:at] + bytes(20) + body[at + 20 :]
    assert refusal(damaged) == (Verdict.BROKEN, f"page {page} of the PDF is damaged")


def test_a_password_is_named():
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ({'o' * 32}) /U ({'u' * 32}) >>"
    body = pdf([flow(PARAGRAPHS)]).replace(b"/Info 8 0 R", lock.encode())
    assert refusal(body) == (Verdict.ENCRYPTED, "the PDF needs a password")


def test_a_page_with_only_its_number_costs_the_file_nothing():
    assert passages(pdf([flow(PARAGRAPHS[:1]), [line("2", 300, 40)]])) == PARAGRAPHS[:1]


def test_a_stray_byte_after_two_byte_codes_is_left_out():
    drawn = [each.replace("> Tj", "20> Tj") for each in flow(PARAGRAPHS[:1])]
    assert passages(pdf([drawn])) == PARAGRAPHS[:1]


def test_limits_are_named(monkeypatch):
    assert refusal(pdf([[]] * 2001)) == (
        Verdict.TOO_COMPLEX,
        "the PDF has 2,001 pages; the limit is 2,000",
    )
    monkeypatch.setattr(file, "MAX_STREAM_BYTES", 10**6)
    assert refusal(pdf([[" " * 2 * 10**6]])) == (
        Verdict.TOO_COMPLEX,
        "page 1 of the PDF unpacks to over 1 MB, which is the limit",
    )


@needs_shared
def test_real_files_are_read_without_ocr():
    missing = runpy.run_path(str(SHARED / "pdf" / "score.py"))["missing"]
    for label in map(json.loads, (SHARED / "pdf" / "labels.jsonl").read_text().splitlines()):
        body = (SHARED / "pdf" / label["file"]).read_bytes()
        if label["scanned"]:
            assert refusal(body)[0] is Verdict.NEEDS_OCR
        else:
            text = "\n".join(passages(body))
            assert missing(label["phrases"], text) == [], label["file"]
            assert not re.search("[\ufb50-\ufdf9\ufe70-\ufefc]", text)
