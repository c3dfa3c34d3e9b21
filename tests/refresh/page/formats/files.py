"""Documents of known text, built as their programs build them.

pdf([flow(PARAGRAPHS), [line("نص", 540, 100), rule(50, 110, 540, 110)]], maps=wrong_maps)
"""

import io
import re
import unicodedata
import zlib
from functools import cache
from pathlib import Path

import matplotlib
import pypdfium2
from fontTools import subset
from fontTools.ttLib import TTFont

from refreshd.refresh.page.comparison import inspect
from refreshd.refresh.page.findings import Capture, Rules

PARAGRAPHS = [
    "أعلنت وزارة التجارة اليوم أن الأسعار الجديدة للسلع الأساسية ستطبق في جميع المحافظات بداية من"
    " الشهر المقبل، وأكدت أن لجان الرقابة ستتابع الأسواق خلال الفترة القادمة.",
    "لا يجوز لأي تاجر أن يبيع السلع المدعومة خارج المنافذ المرخص لها، ويعاقب المخالف بغرامة قدرها"
    " 2500 دينار مع إغلاق المحل ثلاثة أشهر على الأكثر.",
    "تتولى الهيئة العامة للغذاء فحص الشحنات عند وصولها إلى الموانئ، وتنشر نتائج الفحص على موقعها"
    " خلال أسبوع واحد من تاريخ استلام العينات.",
    "يعمل بهذا القرار من تاريخ نشره في الجريدة الرسمية، وعلى الجهات المختصة تنفيذه كل فيما يخصه،"
    " ويلغى كل حكم يخالف أحكامه.",
]
WIDTH, HEIGHT = 595, 842
_FORMS = {
    (decomposed.split()[0], unicodedata.normalize("NFKC", chr(code))): chr(code)
    for code in range(0xFE80, 0xFEFD)
    if (decomposed := unicodedata.decomposition(chr(code)))
}
_LEFT_TO_RIGHT = re.compile(r"([A-Za-z][\w. ]*[A-Za-z\d]|\d+(?:[.,/]\d+)*)", re.ASCII)


def read(body, name="file", content_type=None, **capture):
    return inspect(Capture(f"http://a.example/{name}", body, content_type, **capture), Rules())


def passages(body, name="file", content_type=None):
    found = read(body, name, content_type)
    assert found.document, found.rejection
    return list(found.document.passages)


@cache
def _font():
    """DejaVu Sans, which matplotlib brings: with its cmap, and without, as many embed fonts."""
    font = TTFont(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
    cutter = subset.Subsetter(subset.Options(layout_features=[], hinting=False))
    cutter.populate(unicodes=[*range(32, 127), *range(0x60C, 0x66A), *range(0xFE80, 0xFEFD)])
    cutter.subset(font)
    glyphs = {
        chr(code): (font.getGlyphID(name), font["hmtx"][name][0] / font["head"].unitsPerEm)
        for code, name in font.getBestCmap().items()
    }
    whole, bare = io.BytesIO(), io.BytesIO()
    font.save(whole)
    del font["cmap"]
    font.save(bare)
    return glyphs, whole.getvalue(), bare.getvalue()


def _shaped(text):
    """Letters in their joining forms, from left to right."""
    units = re.findall("ل[اأإآ]|.", text)
    joins = [("<initial>", unit) in _FORMS or unit == "\N{ARABIC TATWEEL}" for unit in units]
    shaped = []
    for index, unit in enumerate(units):
        following = "".join(units[index + 1 : index + 2])
        before = index > 0 and joins[index - 1]
        after = joins[index] and (("<final>", following) in _FORMS or following == "\u0640")
        form = [["<isolated>", "<initial>"], ["<final>", "<medial>"]][before][after]
        shaped.append(_FORMS.get((form, unit), unit))
    return "".join(reversed(shaped)).translate(str.maketrans("()", ")("))


def _visual(text):
    if text.isascii():
        return text
    runs = _LEFT_TO_RIGHT.split(text)
    return "".join(reversed([run if odd % 2 else _shaped(run) for odd, run in enumerate(runs)]))


def width_of(text, size=11):
    return size * sum(_font()[0][character][1] for character in _visual(text))


def line(text, right, y, size=11, matrix="1 0 0 1"):
    codes = "".join(f"{_font()[0][character][0]:04x}" for character in _visual(text))
    return (
        f"BT /F {size} Tf {matrix} {right - width_of(text, size)} {HEIGHT - y} Tm <{codes}> Tj ET"
    )


def rule(x0, y0, x1, y1):
    return f"{x0} {HEIGHT - y0} m {x1} {HEIGHT - y1} l S"


def wrap(text, width, size=11):
    lines = [""]
    for word in text.split():
        if width_of(longer := f"{lines[-1]} {word}".strip(), size) <= width:
            lines[-1] = longer
        else:
            lines.append(word)
    return lines


def flow(paragraphs, right=540, width=480, top=150, size=11, gap=10):
    drawn, y = [], top
    for paragraph in paragraphs:
        for text in wrap(paragraph, width, size):
            drawn.append(line(text, right, y, size))
            y += 1.5 * size
        y += gap
    return drawn


def true_maps(character):
    return unicodedata.normalize("NFKC", character)


def pdf(pages, maps=true_maps, cmap=True, info=None, page_keys=""):
    """`maps` gives each glyph's ToUnicode text, or is None. A page may be an `image`."""
    glyphs, whole, bare = _font()
    pairs = [
        f"1 beginbfchar <{number:04x}> <{text.encode('utf-16-be').hex()}> endbfchar"
        for character, (number, _) in glyphs.items()
        if maps and (text := maps(character))
    ]
    to_unicode = "begincmap 1 begincodespacerange <0000> <ffff> endcodespacerange\n{}\nendcmap"
    widths = " ".join(f"{number} [{1000 * width:.1f}]" for number, width in glyphs.values())
    facts = (f"/{key} <feff{text.encode('utf-16-be').hex()}>" for key, text in (info or {}).items())
    kids = " ".join(f"{9 + 3 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] /MediaBox [0 0 {WIDTH} {HEIGHT}] >>",
        "<< /Type /Font /Subtype /Type0 /BaseFont /Sans /Encoding /Identity-H"
        f" /DescendantFonts [4 0 R] {'/ToUnicode 7 0 R' if maps else ''} >>",
        f"<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Sans /FontDescriptor 5 0 R /W [{widths}]"
        " /CIDToGIDMap /Identity"
        " /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> >>",
        "<< /Type /FontDescriptor /FontName /Sans /Flags 4 /FontFile2 6 0 R >>",
        _stream(whole if cmap else bare),
        _stream(to_unicode.format("\n".join(pairs)).encode()),
        f"<< {' '.join(facts)} >>",
    ]
    for page in pages:
        at, is_image = len(objects) + 1, isinstance(page, bytes)
        resources = f"/Font << /F 3 0 R >> /XObject << /I {at + 2} 0 R >>"
        drawn = f"{WIDTH} 0 0 {HEIGHT} 0 0 cm /I Do" if is_image else "\n".join(page)
        objects += [
            f"<< /Type /Page /Parent 2 0 R /Contents {at + 1} 0 R /Resources << {resources} >>"
            f" {page_keys} >>",
            _stream(drawn.encode()),
            page if is_image else "null",
        ]
    body, table = b"%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += b"%d 0 obj\n%b\nendobj\n" % (number, each.encode() if type(each) is str else each)
    trailer = f"trailer << /Size {len(objects) + 1} /Root 1 0 R /Info 8 0 R >>"
    return body + f"{table}{trailer}\nstartxref\n{len(body)}\n%%EOF\n".encode()


def image(page):
    """The page as a scanner would see it."""
    pixels = pypdfium2.PdfDocument(pdf([page]))[0].render(scale=3, grayscale=True).to_numpy()
    size = f"/Width {pixels.shape[1]} /Height {pixels.shape[0]}"
    kind = "/Subtype /Image /ColorSpace /DeviceGray /BitsPerComponent 8"
    return _stream(pixels.tobytes(), f"{kind} {size}")


def _stream(data, keys=""):
    packed = zlib.compress(data, 1)
    head = f"<< /Length {len(packed)} /Filter /FlateDecode {keys} >>\nstream\n"
    return head.encode() + packed + b"\nendstream"


def saved(document):
    """A python-docx document or an openpyxl workbook as bytes."""
    document.save(file := io.BytesIO())
    return file.getvalue()
