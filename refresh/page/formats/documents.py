"""A document of any format as a page."""

import re

from msgspec.structs import replace

from ...arabic.fold import tidy
from ...arabic.language import detect_language
from ..decode import decode
from ..findings import BlockType, Capture, Content, Details, Document, Kind, Refused, Rules, Verdict
from ..text.text_forms import PassageForms, compared_form, read_line, text_digest
from ..verdicts.notices import NoticeText, notice
from ..version import recipe_of
from .document_types import Format, format_of
from .file_text import FileText, Host, Part, Unreadable

_LONGEST_TITLE = 300
# What programs write where the author gave nothing.
_NO_TITLE = re.compile(
    r"microsoft \w+ - .*|\S*[/\\]\S*"
    r"|.*\.(?:docx?|xlsx?|pptx?|pdf|indd|qx[dp]|cdr|tex|dvi|rtf|odt|html?)"
    r"|(?:untitled|document|word document|book|slide|layout|mise en page|print|about:blank"
    r"|powerpoint presentation|عرض تقديمي في powerpoint|بدون عنوان|مستند|الشريحة)?[\W\d_]*"
    r"|.*[?\N{REPLACEMENT CHARACTER}]{3}.*|.*[À-ÿ]{4}.*",
    re.IGNORECASE,
)
_NO_AUTHOR = re.compile(
    r"(?:user|admin|administrator|owner|pc|hp|dell|lenovo|unknown|anonymous|python-docx"
    r"|(?:windows|microsoft office) user|مستخدم)?[\W\d_]*",
    re.IGNORECASE,
)
# The words of a link that says what to do, and not what it leads to.
_BUTTON = re.compile(
    r"(?:[\W\d_]+|\b(?:(?:لل|ل|ال)?(?:تحميل|تنزيل|عرض|فتح|ملف|رابط|مرفق|مزيد|[اإ]طلاع|مشاهدة)|[اإأ]ضغط"
    r"|انقر|حمل|هنا|من|بصيغة|download|click|here|view|open|file|t[ée]l[ée]charger|ici|pdf|docx|xlsx"
    r"|csv|word|excel|[km]b)\b)*+",
    re.IGNORECASE,
)


def read_document(capture: Capture, rules: Rules, host: Host | None = None) -> Content | Refused:
    """The result has no digests. This may take minutes and gigabytes: see daemon/documents."""
    form = format_of(capture.body, capture.content_type, capture.url)
    assert form is not None
    try:
        found = _read(form, capture, rules, host)
    except Unreadable as refusal:
        return Refused(refusal.verdict, str(refusal))
    except MemoryError:
        return Refused(Verdict.TOO_COMPLEX, f"the {form.name} file needs too much memory to read")
    except Exception as error:
        # Parsers meet a damaged file with whatever error comes first.
        cause = f"{type(error).__name__}: {str(error)[:100]!a}"
        return Refused(Verdict.BROKEN, f"the {form.name} file is damaged ({cause})")

    read, after = [], ""
    for part in found.parts:
        if (forms := _forms(part, rules.exact, after)).text:
            read.append((forms, part.block))
            after = part.text
    if not read:
        return Refused(Verdict.EMPTY, f"the {form.name} file has no text")
    passages, blocks = zip(*read, strict=True)
    lines = tuple(passage.text for passage in passages)
    # An error message may come under the label of a CSV file.
    words = NoticeText((), lines, sum(map(len, lines)))
    if form is Format.CSV and (refused := notice(words, None, False)):
        return refused
    author = _unless(_NO_AUTHOR, found.author)
    document = Document(
        Kind.DOCUMENT,
        found.encoding,
        _unless(_NO_TITLE, found.title),
        detect_language("\n".join(lines)),
        None,
        None,
        lines,
        tuple(passage.compared for passage in passages),
        # Without its properties, which a program renews whenever it saves the file.
        text_digest("", passages, in_any_order=False),
        f"{recipe_of(rules):08x}",
        Details(form.media_type, author, found.modified, blocks=blocks, ocr=found.ocr),
    )
    return Content(document, b"", (), found.problems)


def titled(document: Document, link_text: str | None) -> Document:
    """Its own title, or the text of the link to it, or the heading that it starts with."""
    first = zip(document.passages[:3], document.details.blocks, strict=False)
    heading = next((text for text, block in first if block.type is BlockType.HEADING), None)
    return replace(document, title=document.title or _unless(_BUTTON, link_text) or heading)


def _read(form: Format, capture: Capture, rules: Rules, host: Host | None) -> FileText:
    # Each library is slow to import, and only its own format pays for it.
    if form is Format.PDF:
        from .pdf.reader import read_pdf

        return read_pdf(capture.body, host)
    if form is Format.DOCX:
        from .docx_file import read_docx

        return read_docx(capture.body)
    if form is Format.XLSX:
        from .xlsx_file import read_xlsx

        return read_xlsx(capture.body)
    from .csv_file import read_csv
    from .json_file import read_json

    decoded = decode(capture.body, capture.content_type, rules.charset)
    if "\0" in decoded.text:
        raise Unreadable(Verdict.BROKEN, f"the {form.name} file holds binary data")
    found = (read_csv if form is Format.CSV else read_json)(decoded.text)
    return replace(found, encoding=decoded.encoding)


def _forms(part: Part, exact: bool, after: str) -> PassageForms:
    if part.block.type is BlockType.PARAGRAPH and not part.is_noise:
        return read_line(part.text, exact, after)
    # The dates and counts in a table are its data.
    text = tidy(part.text)
    return PassageForms(text, "" if part.is_noise else compared_form(part.text, text, text, exact))


def _unless(worthless: re.Pattern[str], text: str | None) -> str | None:
    text = tidy(text or "")[:_LONGEST_TITLE]
    return None if worthless.fullmatch(text) else text
