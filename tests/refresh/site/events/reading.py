"""Pages as the judges of site-wide events are given them."""

from refreshd.refresh.page.content.site_model import SiteModel
from refreshd.refresh.page.examine import reread
from refreshd.refresh.page.findings import Capture, Content, Rules
from refreshd.refresh.page.formats.opening import open_page
from refreshd.refresh.site.events.signs import wall_signs
from refreshd.refresh.site.events.wording import PageText

TITLE = "افتتاح مكتبة عامة في حي المرسى"
STORY = (
    "فتحت مكتبة حي المرسى أبوابها أمس بعد ترميم مبنى الجمارك القديم الذي ظل مهجورا ربع قرن.",
    "وتضم رفوفها عشرين ألف كتاب تبرع بأكثرها أهالي الحي، إلى جانب قاعة للأطفال وأخرى للمخطوطات.",
    "وقالت أمينة المكتبة إن الاستعارة ستبدأ الشهر المقبل، وإن الأمسيات الشعرية ستقام في الفناء.",
    "وتنوي البلدية ترميم مخزن الحبوب المجاور ليصير متحفا لتاريخ الصيد والغوص في المدينة.",
    "وحضر الافتتاح عدد من البحارة القدامى الذين رووا ذكرياتهم عن المبنى وأيام ازدهاره.",
)


def html(main, title=TITLE, head="", side=""):
    main = main if isinstance(main, str) else "".join(f"<p>{text}</p>" for text in main)
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{title}</title>{head}</head>'
        f"<body><main><article><h1>{title}</h1>{main}</article></main>{side}</body></html>"
    )


def read(body, url="https://news.example/a/1"):
    """The page's text and its signs of a wall; None if it has no text."""
    capture = Capture(url, body.encode() if isinstance(body, str) else body, "text/html")
    found = reread(capture, Rules(), SiteModel(), None)
    if not isinstance(found, Content):
        return None
    page = found.document
    text = PageText(
        page.kind, page.title, page.language, page.published, page.passages, page.details
    )
    return text, wall_signs(open_page(capture, Rules()).markup)
