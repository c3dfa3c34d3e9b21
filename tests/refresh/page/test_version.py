"""A change in how pages are read needs a new extractor version, or upgrades would alert users."""

from xxhash import xxh3_64_hexdigest

from refreshd.refresh.page.version import EXTRACTOR_VERSION
from tests.refresh.page.pages import SAYINGS, STORY, article, front_page, link_list, read

# Add a line for each new version. Never change one that was released.
READINGS = {
    1: "28df38835969fecf",
    2: "cd501b9dcea92f0b",
}

TABLE = (
    "<table><tr><th>الخدمة</th><th>الرسم</th><th>المدة</th></tr>"
    "<tr><td>جواز سفر</td><td></td><td>٣ أيام</td></tr></table>"
)
BYLINE = '<p class="byline">بقلم هيئة التحرير <time>15 آذار 2024</time> منذ 5 دقائق</p>'
COMMENTS = f'<div id="comments"><h3>التعليقات</h3><p>{" ".join(SAYINGS)}</p></div>'
PAGES = (
    article(),
    article(byline=BYLINE, inside=TABLE),
    article(inside=f"<h2>أقوال</h2><blockquote>{SAYINGS[0]}</blockquote>", after=COMMENTS),
    article(after=f"<aside><h3>الأكثر قراءة</h3>{link_list(range(5))}</aside>"),
    article((*STORY, "كِتَـــاب أحمد ﻓﻲ ١٢٠ صفحة")),
    front_page(range(6), stamp="<span>منذ ساعتين</span>"),
)


def test_the_fixtures_read_as_they_did_under_this_version():
    documents = [read(html) for html in PAGES]
    documents.append(read("\n\n".join(STORY), content_type="text/plain"))
    readings = [(each.title, each.published, each.passages, each.compared) for each in documents]
    assert xxh3_64_hexdigest(repr(readings).encode()) == READINGS[EXTRACTOR_VERSION]
