"""Pages to test on, and a stand-in for the store that visits them as a worker does."""

from refreshd.refresh.page.comparison import differ
from refreshd.refresh.page.content.site_model import SiteModel
from refreshd.refresh.page.examine import examine, reexamine
from refreshd.refresh.page.findings import Capture, Content, NeedsBaseline, Rules

URL = "http://news.example/local/harbour"
HEADLINE = "افتتاح الرصيف الجديد في ميناء الصيد"
STORY = (
    "افتتحت البلدية صباح الأحد رصيفا في ميناء الصيد يتسع لنحو 50 قاربا، بعد أعمال دامت عامين.",
    "وقال المهندس سالم إن الصيادين يدفعون رسوما كل موسم، وإن الرصيف مزود بنظام Marina للإنارة.",
    "ويعمل الميناء منذ 5 سنوات بطاقته الكاملة، ويصدر معظم ما يصل إليه من السمك إلى المدن المجاورة.",
    "ويستمر تسجيل القوارب حتى 15 مارس 2024 في مكتب الميناء، على أن توزع المواقف بينها بالقرعة.",
    "وتخطط البلدية لبناء سوق مبردة قرب المدخل الشرقي، ولتوسيع الطريق الذي تسلكه الشاحنات كل فجر.",
)
OTHER_HEADLINES = (
    "مكتبة الحي تمدد ساعات الدوام في الصيف",
    "فريق المدرسة يفوز ببطولة الشطرنج",
    "أمطار غزيرة تملأ السد بعد جفاف طويل",
    "معرض للخط العربي يستقبل زواره غدا",
    "حافلات كهربائية تربط الجامعة بالمحطة",
    "مزارعون يجربون أصنافا مبكرة من القمح",
    "ترميم البوابة القديمة يكتمل قبل موعده",
    "حملة لتنظيف الشاطئ تجمع مئات المتطوعين",
)
SAYINGS = (
    "الصبر مفتاح الفرج لمن أحسن الانتظار",
    "خير جليس في الزمان كتاب نافع",
    "رب أخ لك لم تلده أمك أبدا",
    "الوقت كالسيف إن غفلت عنه قطعك",
    "من جد وجد ومن زرع حصد",
    "لسانك حصانك فاحفظه يحفظك دائما",
)


def paragraphs(texts):
    return "".join(f"<p>{text}</p>\n" for text in texts)


def link_list(numbers):
    items = (f'<li><a href="/story/{n}">{OTHER_HEADLINES[n]}</a></li>' for n in numbers)
    return f"<ul>{''.join(items)}</ul>"


def site_page(main, *, title=HEADLINE, head="", top="", after=""):
    menu = "".join(f'<li><a href="/section/{n}">قسم رقم {n}</a></li>' for n in range(6))
    return (
        f'<!doctype html><html lang="ar"><head><meta charset="utf-8">'
        f"<title>{title} | جريدة الساحل</title>{head}</head><body>{top}<nav><ul>{menu}</ul></nav>"
        f'<div id="page">{main}{after}</div><footer>© 2019 جريدة الساحل</footer></body></html>'
    )


def article(story=STORY, *, headline=HEADLINE, byline="", inside="", **around):
    main = f"<article><h1>{headline}</h1>{byline}{paragraphs(story)}{inside}</article>"
    return site_page(main, title=headline, **around)


def front_page(numbers, stamp="", **around):
    teasers = "".join(
        f'<div class="card"><h2><a href="/story/{n}">{OTHER_HEADLINES[n]}</a></h2>{stamp}'
        f"<p>{OTHER_HEADLINES[n]}، وفي التقرير تفاصيل أوفى وصور من المكان.</p></div>"
        for n in numbers
    )
    return site_page(f"<main>{teasers}</main>", title="الأخبار", **around)


def capture(html, url=URL, content_type="text/html", **labels):
    return Capture(url, html.encode() if isinstance(html, str) else html, content_type, **labels)


def first_visit(html, url=URL, rules=None, **labels):
    return examine(capture(html, url, **labels), rules or Rules(), SiteModel(), None)


def read(html, url=URL, rules=None, **labels):
    found = first_visit(html, url, rules, **labels)
    assert isinstance(found, Content), found
    return found.document


class Watched:
    """One page over its visits."""

    def __init__(self, html, url=URL, rules=None, model=None, content_type="text/html"):
        self.url, self.content_type = url, content_type
        self.rules, self.model = rules or Rules(), model or SiteModel()
        self.digests = self.stored = self.document = self.replaced = None
        self.baselines = 0
        assert self.changes_to(html)

    def visit(self, html):
        fresh = capture(html, self.url, self.content_type)
        found = examine(fresh, self.rules, self.model, self.digests)
        if isinstance(found, NeedsBaseline):
            self.baselines += 1
            old, found = reexamine(self.stored, fresh, self.rules, self.model, self.digests)
            self.document, self.digests = old.document, old.digests
        self.digests = getattr(found, "digests", None) or self.digests
        if isinstance(found, Content):
            self.replaced = self.document
            self.stored, self.document = fresh, found.document
        return found

    def changes_to(self, html):
        """Readers' comments and a field's first value amend the copy, and are no change."""
        if not isinstance(self.visit(html), Content):
            return False
        return self.replaced is None or differ(self.replaced, self.document)
