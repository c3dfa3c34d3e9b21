import io
import json
import zipfile
from datetime import datetime

import docx
import openpyxl
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from refreshd.refresh.page.comparison import compare
from refreshd.refresh.page.findings import BlockType, Capture, Verdict
from refreshd.refresh.page.formats import file_text, office_package
from refreshd.refresh.page.formats.document_types import Format, format_of

from .files import PARAGRAPHS, passages, read, saved

W = nsdecls("w")
PRICES = ["السلعة | السعر | ملاحظات", "سكر | 12,5 |", "زيت، ذرة | | مدعوم"]


def word(*paragraphs):
    """A document of these paragraphs, which are WordprocessingML."""
    document = docx.Document()
    for xml in paragraphs:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {W}>{xml}</w:p>"))
    return document


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def changed(old, new, name):
    found = compare(*(Capture(f"http://a.example/{name}", body) for body in (old, new)))
    assert found.refused is None
    return found.changed and (found.removed, found.added)


def test_a_word_document_keeps_its_structure():
    document = docx.Document()
    document.core_properties.author = "وزارة التجارة"
    document.sections[0].header.paragraphs[0].text = "ترويسة"
    document.add_heading("لائحة الأسعار", 0)
    document.add_heading("الفصل الأول", 2)
    document.add_paragraph(PARAGRAPHS[0])
    document.add_paragraph("بند", "List Number")
    table = document.add_table(3, 3)
    for row, texts in zip(table.rows, ("أ ب ج", "سكر  1", "  2"), strict=True):
        for cell, text in zip(row.cells, texts.split(" "), strict=True):
            cell.text = text
    table.cell(1, 0).merge(table.cell(2, 0))

    found = read(saved(document)).document
    rows = ("أ | ب | ج", "سكر | | 1", "سكر | | 2")
    assert found.passages == ("لائحة الأسعار", "الفصل الأول", PARAGRAPHS[0], "بند", *rows)
    assert [(block.type, block.level, block.ordered) for block in found.details.blocks[:5]] == [
        (BlockType.HEADING, 1, False),
        (BlockType.HEADING, 2, False),
        (BlockType.PARAGRAPH, None, False),
        (BlockType.LIST_ITEM, 1, True),
        (BlockType.TABLE_ROW, None, False),
    ]
    assert (found.title, found.details.author) == ("لائحة الأسعار", "وزارة التجارة")


def test_a_word_document_reads_as_with_its_changes_accepted():
    edited = f"{run('الرسم ')}<w:del><w:r><w:delText>50</w:delText></w:r></w:del>"
    edited += f"<w:ins>{run('70')}</w:ins>{run(' مسودة', '<w:vanish/>')}"
    edited += (
        f"<w:r><w:instrText>PAGE</w:instrText></w:r><w:hyperlink>{run(' ريالا')}</w:hyperlink>"
    )
    boxed = f"<w:r><w:pict><w:txbxContent><w:p>{run('تنبيه')}</w:p></w:txbxContent></w:pict></w:r>"
    assert passages(saved(word(edited, boxed))) == ["الرسم 70 ريالا", "تنبيه"]


def test_articles_that_word_numbers_keep_their_numbers():
    numbered = '<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="90"/></w:numPr></w:pPr>'
    document = word(numbered + run("التعريفات"), numbered + run("النطاق"))
    level = '<w:lvl w:ilvl="0"><w:start w:val="4"/><w:lvlText w:val="المادة (%1)"/></w:lvl>'
    for xml in (
        f'<w:abstractNum {W} w:abstractNumId="90">{level}</w:abstractNum>',
        f'<w:num {W} w:numId="90"><w:abstractNumId w:val="90"/></w:num>',
    ):
        document.part.numbering_part.element.append(parse_xml(xml))
    assert passages(saved(document)) == ["المادة (4) التعريفات", "المادة (5) النطاق"]


def test_a_workbook_is_a_row_a_passage_with_values_as_they_are_shown():
    book = workbook(
        ["السلعة", "السعر", "الزيادة", "التاريخ", "الرمز"],
        ["سكر", 12.5, 0.075, datetime(2024, 3, 1), 42],
        [],
        ["زيت", 0.1 + 0.2, None, None, 1234567890123],
    )
    sheet = book.active
    sheet.title = "الأسعار"
    for cell, form in (("B2", '#,##0.00 "ر.س"'), ("C2", "0.0%"), ("E2", "0000")):
        sheet[cell].number_format = form
    hidden = book.create_sheet("حسابات")
    hidden.append(["سري"])
    hidden.sheet_state = "hidden"
    document = read(saved(book)).document
    assert document.passages == (
        "الأسعار",
        "السلعة | السعر | الزيادة | التاريخ | الرمز",
        "سكر | 12.50 | 7.5% | 2024-03-01 | 0042",
        "زيت | 0.3 | | | 1234567890123",
    )
    assert [block.header for block in document.details.blocks] == [False, True, False, False]


def test_a_workbook_changes_by_its_rows_and_not_by_being_saved():
    rows = [["السلعة", "السعر", "آخر تحديث"], ["سكر", 12, "2024-03-01"], ["زيت", 48, "2024-03-01"]]
    old, again = workbook(*rows), workbook(*rows)
    again.properties.creator, again.properties.title = "موظف آخر", "نسخة"
    assert changed(saved(old), saved(again), "a.xlsx") is False
    again.active["C2"] = "2024-04-01"
    edit = changed(saved(old), saved(again), "a.xlsx")
    assert edit == (("سكر | 12 | 2024-03-01",), ("سكر | 12 | 2024-04-01",))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('السلعة,السعر,ملاحظات\nسكر,"12,5",\n"زيت،\nذرة",,مدعوم\n', "utf-8"),
        ("السلعة;السعر;ملاحظات\r\nسكر;12,5;\r\n\r\nزيت، ذرة;;مدعوم\r\n", "cp1256"),
        ("السلعة\tالسعر\tملاحظات\r\nسكر\t12,5\t\r\nزيت، ذرة\t\tمدعوم", "utf-16"),
        ("sep=;\rالسلعة;السعر;ملاحظات\rسكر;12,5;\rزيت، ذرة;;مدعوم\r", "utf-8-sig"),
    ],
    ids=range(4),
)
def test_csv_reads_alike_however_it_was_saved(text, encoding):
    assert passages(text.encode(encoding), "a.csv") == PRICES


def test_json_is_a_record_a_passage():
    body = """{"title": "المناقصات", "items": [
        {"name": "طريق", "cost": {"amount": 1.50}, "open": true, "text": "<p>%s</p><p>%s</p>"},
        {"name": "جسر", "lots": ["أ", "ب"]}]}"""
    document = read((body % tuple(PARAGRAPHS[:2])).encode(), "a", "application/json").document
    assert document.title == "المناقصات"
    assert document.passages == (
        "cost.amount: 1.50 | name: طريق | open: true",
        f"text: {PARAGRAPHS[0]}",
        PARAGRAPHS[1],
        "name: جسر",
        "lots: أ | ب",
        "title: المناقصات",
    )


def test_json_changes_by_its_records_and_not_by_its_form_or_its_clock():
    def answer(time, items, **form):
        return json.dumps({"generated": f"2024-03-01T{time}Z", "items": items}, **form).encode()

    items = [{"name": "سكر", "price": 12}, {"name": "زيت", "price": 48}]
    old = answer("10:00:00", items)
    shuffled = [dict(reversed(item.items())) for item in items]
    assert changed(old, answer("11:30:07", shuffled, indent=2), "a.json") is False
    added = changed(old, answer("10:00:00", [{"name": "أرز", "price": 9}, *items]), "a.json")
    assert added == ((), ("name: أرز | price: 9",))


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as package:
        for name, data in members.items():
            package.writestr(name, data)
    return file.getvalue()


COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600)


@pytest.mark.parametrize(
    ("name", "body", "verdict", "words"),
    [
        ("a.docx", saved(word(run("نص")))[:9000], Verdict.BROKEN, "cut off"),
        ("a.xlsx", zipped(**{"xl/workbook.xml": "<"}), Verdict.BROKEN, "XLSX file is damaged"),
        (
            "a.xlsx",
            COMPOUND + "EncryptedPackage".encode("utf-16-le"),
            Verdict.ENCRYPTED,
            "password",
        ),
        ("a.docx", COMPOUND, Verdict.UNSUPPORTED, "old .doc"),
        ("a.docx", saved(word()), Verdict.EMPTY, "no text"),
        ("a.pdf", b"File not found.", Verdict.BROKEN, "not a PDF"),
        ("a.json", b'{"a": [1, ', Verdict.BROKEN, "line 1, column 11"),
        ("a.json", b'{"error": "quota exceeded"}', Verdict.BROKEN, "quota exceeded"),
        ("a.json", b"[" * 200 + b"]" * 200, Verdict.TOO_COMPLEX, "nested"),
        ("a.json", b"[" * 100_000, Verdict.TOO_COMPLEX, "nested"),
        ("a.csv", b'a,b\n1,"' + b"2,3\n" * 50_000, Verdict.BROKEN, "CSV file is broken"),
        ("a.csv", bytes(range(256)) * 9, Verdict.BROKEN, "binary"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_refused_by_name(name, body, verdict, words):
    rejection = read(body, name).rejection
    assert (rejection.verdict, words in rejection.reason) == (verdict, True), rejection


def test_limits_are_named(monkeypatch):
    monkeypatch.setattr(office_package, "MAX_XML_BYTES", 10**6)
    monkeypatch.setattr(file_text, "MAX_PASSAGES", 10)
    bomb = zipped(**{"word/document.xml": " " * 2 * 10**6})
    assert "1 MB of XML" in read(bomb).rejection.reason
    assert "over 10 paragraphs or rows" in read(b"a,b\n" * 11, "a.csv").rejection.reason


@pytest.mark.parametrize(
    ("start", "label", "name", "expected"),
    [
        (b"%PDF-1.7", "text/html", "download.php?id=7", Format.PDF),
        (b"<b>Warning</b>\n%PDF-1.4", "application/pdf", "get", Format.PDF),
        (b"Files start with %PDF-1.4", "text/plain", "a.txt", None),
        (b"<!doctype html><p>", "application/pdf", "a.pdf", None),
        (b"PK\x03\x04" + bytes(26) + b"[Content_Types].xml", None, "get", Format.DOCX),
        (b"PK\x03\x04" + bytes(26) + b"photo.jpg", "application/zip", "get", None),
        (b"a,b", "application/vnd.ms-excel", "a.CSV", Format.CSV),
        (b"a,b", "text/plain", "a.txt", None),
        (b"{}", "application/ld+json; charset=utf-8", "a", Format.JSON),
        (COMPOUND, "application/msword", "a.doc", None),
    ],
    ids=range(10),
)
def test_the_format_is_told_by_the_bytes_first(start, label, name, expected):
    assert format_of(start, label, f"http://a.example/{name}") is expected
