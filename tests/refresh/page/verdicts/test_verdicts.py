import pytest

from refreshd.refresh.page.examine import error_verdict
from refreshd.refresh.page.findings import Content, Forwarded, Verdict
from tests.refresh.page.pages import (
    STORY,
    URL,
    Watched,
    article,
    capture,
    first_visit,
    link_list,
    site_page,
)

NOTICES = [
    (Verdict.NOT_FOUND, "الصفحة غير موجودة", ""),
    (Verdict.NOT_FOUND, "404", "ربما نقلت هذه الصفحة أو حذفت."),
    (Verdict.NOT_FOUND, "عذراً!", "الصفحة التي تبحث عنها غير موجودة، جرب البحث أو عد إلى الرئيسية."),
    (Verdict.NOT_FOUND, "جريدة الساحل", "عفواً، لم يتم العثور على الصفحة المطلوبة"),
    (Verdict.NOT_FOUND, "خطأ", "المقال الذي طلبته غير موجود أو تم حذفه."),
    (Verdict.NOT_FOUND, "Oops! That page can’t be found.", "Maybe try a search?"),
    (Verdict.BLOCKED, "Just a moment...", "Enable JavaScript and cookies to continue"),
    (Verdict.BLOCKED, "news.example", "Checking your browser before accessing news.example."),
    (Verdict.BLOCKED, "news.example", "Verify you are human by completing the action below."),
    (Verdict.BLOCKED, "Access Denied", "You don't have permission to access this server."),
    (Verdict.BLOCKED, "لحظة من فضلك", "يرجى التحقق من أنك لست روبوتاً للمتابعة"),
    (Verdict.BLOCKED, "جارٍ التحقق من متصفحك", "ستتم إعادة توجيهك خلال ثوان."),
    (Verdict.MAINTENANCE, "الموقع تحت الصيانة", "نعتذر عن الإزعاج."),
    (Verdict.MAINTENANCE, "جريدة الساحل", "نعتذر، الموقع قيد الصيانة حالياً وسنعود قريباً."),
    (Verdict.MAINTENANCE, "صيانة", "نقوم حاليا بأعمال صيانة مجدولة، يرجى المحاولة لاحقا."),
    (Verdict.MAINTENANCE, "Maintenance", "Briefly unavailable for scheduled maintenance."),
    (Verdict.MAINTENANCE, "We'll be back soon!", "Sorry for the inconvenience."),
    (Verdict.MAINTENANCE, "503 Service Unavailable", ""),
    (Verdict.MAINTENANCE, "Error establishing a database connection", ""),
]


def bare(heading, text):
    return f"<html><title>{heading}</title><body><h1>{heading}</h1><p>{text}</p></body></html>"


def in_template(heading, text):
    suggestions = f"<h2>اخترنا لك</h2>{link_list(range(8))}"
    return site_page(f"<h1>{heading}</h1><p>{text}</p>{suggestions}", title="جريدة الساحل")


@pytest.mark.parametrize("dress", [bare, in_template])
@pytest.mark.parametrize(("verdict", "heading", "text"), NOTICES, ids=range(len(NOTICES)))
def test_a_notice_is_refused_and_the_copy_kept(verdict, heading, text, dress):
    notice = dress(heading, text)
    assert first_visit(notice).verdict is verdict
    page = Watched(article())
    assert page.visit(notice).verdict is verdict
    assert not page.changes_to(article())
    expected = None if verdict is Verdict.NOT_FOUND else verdict
    assert error_verdict(capture(notice, status=503)) is expected


@pytest.mark.parametrize(
    "html",
    [
        article(headline="الصفحة غير موجودة", story=STORY * 2),
        article(headline="ماذا يعني خطأ 404 وكيف تصلحه؟", story=STORY[:1]),
        article(headline="موقع الوزارة تحت الصيانة حتى الخميس", story=STORY[:1]),
        bare("أعمال الطريق", "الجسر تحت الصيانة حتى الخميس."),
        bare("المسبح", "المسبح مغلق للصيانة."),
        bare("عطل", 'ظهرت لزوار البوابة رسالة "الصفحة غير موجودة" طوال ساعة.'),
        bare("Court ruling", "Access denied to reporters, says the union."),
        bare("الخبر 404", "نص قصير عن الميناء."),
        article(after='<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'),
        article(STORY[:1], after='<form><div class="g-recaptcha"></div></form>'),
        bare("الطقس", "معتدل.") + "<script>track()</script><noscript>Enable JavaScript</noscript>",
        bare("تعلم JavaScript", "درس أول في JavaScript للمبتدئين.") + "<script>track()</script>",
    ],
    ids=range(12),
)
def test_a_page_that_only_speaks_of_such_things_is_content(html):
    assert isinstance(first_visit(html), Content)


def test_a_challenge_is_known_by_its_markup_in_any_language():
    html = "<title>Un instant</title><script>window._cf_chl_opt={}</script><h1>news.example</h1>"
    assert first_visit(html).verdict is Verdict.BLOCKED


@pytest.mark.parametrize(
    "body", [b"", b"\xff\xfe\x00", "<h1>403 Forbidden</h1><hr>nginx"], ids=range(3)
)
def test_an_ordinary_error_page_has_no_verdict(body):
    assert error_verdict(capture(body, status=403)) is None


@pytest.mark.parametrize(
    "body",
    [
        '<div id="root"></div>',
        '<noscript>You need to enable JavaScript to run this app.</noscript><div id="app"></div>',
        '<div id="app">جاري التحميل...</div>',
        '<nav><a href="/a">الرئيسية</a><a href="/b">رياضة</a></nav><div id="root"></div>',
        '<h1>جريدة الساحل</h1><div id="__next"></div><footer>© 2024</footer>',
        "<p>يرجى تفعيل جافا سكريبت في المتصفح لعرض الصفحة</p>",
    ],
)
def test_a_shell_needs_javascript(body):
    html = f'<title>جريدة الساحل</title><body>{body}<script src="/app.js"></script>'
    assert first_visit(html).verdict is Verdict.NEEDS_JAVASCRIPT


@pytest.mark.parametrize("body", ["", " \n", "<html><body><div></div></body></html>"])
def test_a_page_without_text_is_empty(body):
    assert first_visit(body).verdict is Verdict.EMPTY


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        (b"\x89PNG text", "text/html"),
        (bytes(range(256)) * 9, None),
        (b"let a = 1", "text/javascript"),
        (b"<?xml version='1.0'?><data>1</data>", "text/xml"),
    ],
    ids=range(4),
)
def test_other_files_are_unsupported(body, content_type):
    assert first_visit(body, content_type=content_type).verdict is Verdict.UNSUPPORTED


MONSTERS = {
    "nested": lambda: "<div>" * 100_000 + "نص",
    "nested and closed": lambda: "<div>" * 50_000 + "نص" + "</div>" * 50_000,
    "nested inline": lambda: "<span>" * 100_000 + "نص",
    "nested lists": lambda: "<ul><li>" * 50_000 + "نص",
    "nested tables": lambda: "<table><tr><td>" * 30_000 + "نص",
    "table": lambda: "<table>" + "<tr><td>1</td><td>2</td></tr>" * 100_000,
    "unclosed table": lambda: "<table>" + "<tr><td>1" * 50_000,
    "attributes": lambda: "<div " + " ".join(f"a{n}=1" for n in range(100_000)) + ">نص",
    "formatting": lambda: "".join(f"<p><b id={n}>نص</p>" for n in range(3_000)),
}


@pytest.mark.parametrize("kind", MONSTERS)
def test_markup_that_would_stall_the_parser_is_refused(kind):
    assert first_visit(MONSTERS[kind]()).verdict is Verdict.TOO_COMPLEX


CROWDED = "<b " + " ".join(f"a{n}=1" for n in range(40_000)) + ">"


@pytest.mark.parametrize("text", [CROWDED, "<div>" * 20_000], ids=["attributes", "nesting"])
@pytest.mark.parametrize(
    "holder", ["<script>{}</script>", "<STYLE media='a>b'>{}</STYLE >", "<!-- {} -->"]
)
def test_what_only_looks_like_tags_is_no_reason_to_refuse(holder, text):
    html = article(top="<svg><title>شعار</title></svg>", after=holder.format(text))
    assert first_visit(html).document.passages[1:] == STORY


@pytest.mark.parametrize(
    "before",
    [
        "<script>a<b</script>",
        '<a title="<script>">',
        "<!-- <script> -->",
        "<!-->",
        "<title><!--</title>",
        "<svg></math><style>",
        "<script><!--<script></script><!--</script>",
    ],
)
def test_a_real_tag_is_counted_after_what_only_looks_like_a_script_or_comment(before):
    assert first_visit(before + CROWDED).verdict is Verdict.TOO_COMPLEX


def test_nesting_within_the_limit_is_read():
    found = first_visit("<div>" * 3_000 + f'{STORY[0]} <a href="/x">تابع</a>')
    assert found.document.passages == (f"{STORY[0]} تابع",)
    assert [link.url for link in found.links] == ["http://news.example/x"]


@pytest.mark.parametrize("content", ["0; url=/new", "0;URL='/new'", "3 , url = /new", "0; /new"])
def test_a_meta_refresh_forwards(content):
    html = f'<meta http-equiv="Refresh" content="{content}"><p>نقلت الصفحة</p>'
    assert first_visit(html) == Forwarded("http://news.example/new")


@pytest.mark.parametrize(
    "head",
    [
        '<meta http-equiv="refresh" content="300">',
        f'<meta http-equiv="refresh" content="0; url={URL}">',
        '<meta http-equiv="refresh" content="600; url=/">',
        '<noscript><meta http-equiv="refresh" content="0; url=/nojs"></noscript>',
    ],
)
def test_a_page_that_reloads_itself_is_content(head):
    assert isinstance(first_visit(article(head=head)), Content)


def test_noindex_is_obeyed_when_it_appears_and_links_are_still_followed():
    found = Watched(article()).visit(article(head='<meta name="ROBOTS" content="NoIndex, follow">'))
    assert found.verdict is Verdict.NOINDEX
    assert found.links


@pytest.mark.parametrize(
    ("header", "refused"),
    [
        ("noindex", True),
        ("none", True),
        ("refreshd: noindex", True),
        ("max-snippet: 20, noindex", True),
        ("otherbot: nofollow, noindex", False),
        ("max-image-preview: none", False),
    ],
)
def test_the_robots_header_binds_only_those_it_names(header, refused):
    assert isinstance(first_visit(article(), robots_header=header), Content) is not refused
