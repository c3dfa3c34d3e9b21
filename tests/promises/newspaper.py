"""The invented site of the release's store. Its pages must stay as they are, byte for byte."""

from tests.server import Reply, plain, redirect

HOST = "news.example"
SITE = f"http://{HOST}"
COOKIE = "edition=coast"
LAST_EDITION = 3

HARBOUR = (
    "افتتح وزير النقل صباح اليوم الرصيف الجديد في الميناء بحضور ممثلي شركات الملاحة والصيادين.",
    "ويتسع الرصيف لأربع سفن كبيرة في وقت واحد، وقد استغرق بناؤه ثلاث سنوات كاملة من العمل.",
    "وقال مدير الميناء إن مدة انتظار الحاويات ستنخفض إلى النصف قبل نهاية موسم التصدير المقبل.",
)
LIBRARY = (
    "أعادت المَكْتَبَة العامة فتح أبوابها بعد ترميم شمل قاعات المطالعة وخزائن المخطوطات القديمة.",
    "تبلغ رسوم الاشتراك {} دينارا في السنة، وتشمل استعارة الكتب وحضور الندوات الأسبوعية.",
    "ودعت الإدارة طلاب المدارس إلى زيارة الجناح المخصص لهم والمشاركة في مسابقة القراءة الصيفية.",
)
RAIN = (
    "هطلت أمطار غزيرة على قرى الوادي ليلة أمس، فامتلأت السدود الصغيرة لأول مرة منذ أعوام.",
    "ويتوقع المزارعون محصولا وفيرا من القمح والشعير إذا استمر الطقس معتدلا حتى أول الربيع.",
    "ونصحت مديرية الزراعة بتأجيل التسميد أسبوعا حتى تجف التربة وتصبح الحقول صالحة للعمل.",
)
MUSEUM = (
    "يعرض متحف المدينة مجموعة من النقود الفضية عثر عليها عمال أثناء حفر أساس مدرسة جديدة.",
    "ويرجح الباحثون أن تاجرا دفنها في جرة من الفخار قبل سفره مع قافلة متجهة إلى الجنوب.",
)
BRIDGE = (
    "أنهت البلدية صيانة الجسر الحجري الذي يربط السوق القديم بالأحياء الواقعة شرق النهر.",
    "وسيبقى العبور مقصورا على المشاة والدراجات حفاظا على الأقواس من اهتزاز الشاحنات الثقيلة.",
)
MATCH = ("تأجلت مباراة الكأس بين فريقي الساحل والجبل بسبب الضباب الذي غطى الملعب طوال المساء.",)
AUCTION = ("تقيم الجمعية الخيرية مزادا على لوحات رسمها أطفال الحي، ويذهب ريعه إلى دار المسنين.",)
CLINIC = ("بدأت العيادة المتنقلة جولتها في القرى البعيدة لفحص النظر وتوزيع النظارات على التلاميذ.",)
SCHOOL = (
    "قررت إدارة التعليم تقديم موعد الدوام نصف ساعة في مدارس المحافظة ابتداء من الفصل القادم.",
    "وأوضحت أن القرار يهدف إلى تخفيف الزحام في الشوارع المؤدية إلى وسط المدينة كل صباح.",
    "وستعدل شركة الحافلات جداولها لتناسب الموعد الجديد، على أن تعلن التفاصيل في حينها.",
)
COMMENTS = (
    ("أبو خالد", "قرار جيد، لكن الشتاء بارد والأطفال يخرجون من بيوتهم قبل شروق الشمس."),
    ("معلمة", "نرجو أن يؤخذ رأي الأهالي والمعلمين قبل التطبيق في مدارس القرى البعيدة."),
)
HEADLINES = {
    "/library": "المكتبة العامة تفتح أبوابها من جديد",
    "/harbour": "افتتاح الرصيف الجديد في الميناء",
    "/prices": "أسعار الحبوب في سوق الجملة",
    "/school": "تقديم موعد الدوام في المدارس",
    "/أخبار/المطر": "أمطار غزيرة تملأ سدود الوادي",
    "/wire/rain": "أمطار غزيرة تملأ سدود الوادي",
    "/museum": "نقود فضية في متحف المدينة",
    "/match": "الضباب يؤجل مباراة الكأس",
    "/auction": "مزاد خيري على لوحات الأطفال",
    "/report.pdf": "التقرير السنوي لغرفة التجارة",
    "/notice.txt": "إعلان من مصلحة المياه للسكان",
    "/private/draft": "مسودة لم تنشر بعد للقراء",
    "/missing": "خبر لم يعد له أثر هنا",
}


def html(title, content, charset="utf-8"):
    return (
        f'<!doctype html><html lang="ar" dir="rtl"><head><meta charset="{charset}">'
        f"<title>{title} | صحيفة الساحل</title>"
        '<link rel="alternate" type="application/rss+xml" href="/feed.xml"></head><body>'
        f'<nav><a href="/">الرئيسية</a></nav><main>{content}</main>'
        "<footer>جميع الحقوق محفوظة لصحيفة الساحل</footer></body></html>"
    )


def article(title, paragraphs, byline="", table="", after="", charset="utf-8"):
    text = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return html(title, f"<article><h1>{title}</h1>{byline}{text}{table}</article>{after}", charset)


def library(fee):
    return article(HEADLINES["/library"], [each.format(fee) for each in LIBRARY], _byline(12))


def _byline(day):
    return (
        '<div class="byline">بقلم <span class="author">قسم المحليات</span> | '
        f'<time datetime="2024-03-{day}T08:00:00Z">{day} مارس 2024</time></div>'
    )


def _front_page():
    teasers = (f'<li><h2><a href="{path}">{text}</a></h2></li>' for path, text in HEADLINES.items())
    return html("الرئيسية", f"<h1>آخر الأخبار</h1><ul>{''.join(teasers)}</ul>")


def _prices(wheat):
    rows = (("القمح", wheat, 40), ("الشعير", 180, 25), ("العدس", 410, 12))
    cells = "".join("<tr><td>{}</td><td>{}</td><td>{}</td></tr>".format(*row) for row in rows)
    table = f"<table><tr><th>الصنف</th><th>السعر</th><th>الكمية</th></tr>{cells}</table>"
    opening = "تنشر غرفة التجارة أسعار الحبوب بالدينار للطن الواحد كما سجلت عند إغلاق السوق."
    return article(HEADLINES["/prices"], [opening], table=table)


def _school():
    comments = "".join(
        f'<div class="comment"><b class="comment-author">{name}</b><p>{text}</p></div>'
        for name, text in COMMENTS
    )
    after = f'<section id="comments"><h2>تعليقات القراء</h2>{comments}</section>'
    return article(HEADLINES["/school"], SCHOOL, _byline(15), after=after)


def _pdf():
    text = "BT /F1 12 Tf 72 720 Td (The annual report of the chamber of commerce.) Tj ET"
    objects = (
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
        "/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(text)}>>\nstream\n{text}\nendstream",
    )
    body, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"


def _typed(body, content_type):
    return Reply(body, headers={"Content-Type": content_type})


def publish(proxy, edition=LAST_EDITION):
    """The server stands in as a proxy, so that the stored URLs have no port."""
    harbour = Reply(article(HEADLINES["/harbour"], HARBOUR), headers={"ETag": '"h1"'})
    rain = article(HEADLINES["/wire/rain"], RAIN)
    museum = article(HEADLINES["/museum"], MUSEUM, charset="windows-1256").encode("cp1256")
    cookie = None if edition else f"{COOKIE}; Path=/"
    routes = {
        "/robots.txt": plain(f"User-agent: *\nDisallow: /private/\nSitemap: {SITE}/sitemap.xml\n"),
        "/": Reply(_front_page(), headers={"Set-Cookie": cookie}),
        "/library": library((50, 60, 75, 75)[edition]),
        "/harbour": redirect("/port", 301) if edition else harbour,
        "/port": harbour,
        "/prices": _prices(265 if edition == LAST_EDITION else 250),
        "/school": _school(),
        "/%D8%A3%D8%AE%D8%A8%D8%A7%D8%B1/%D8%A7%D9%84%D9%85%D8%B7%D8%B1": rain,
        "/wire/rain": rain,
        "/museum": _typed(museum, "text/html; charset=windows-1256"),
        "/match": Reply(status=404) if edition else article(HEADLINES["/match"], MATCH),
        "/auction": article(HEADLINES["/auction"], AUCTION),
        "/report.pdf": _typed(_pdf(), "application/pdf"),
        "/notice.txt": _typed(
            "تعلن مصلحة المياه عن قطع الإمداد يوم الجمعة لتنظيف الخزان.\nوتعتذر إلى السكان.",
            "text/plain; charset=utf-8",
        ),
        "/bridge": article("انتهاء صيانة الجسر الحجري", BRIDGE),
        "/clinic": article("العيادة المتنقلة تبدأ جولتها", CLINIC),
        "/sitemap.xml": _typed(
            '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'
            f"<url><loc>{SITE}/bridge</loc><lastmod>2024-03-01</lastmod></url></urlset>",
            "application/xml",
        ),
        "/feed.xml": _typed(
            '<rss version="2.0"><channel><title>صحيفة الساحل</title><item><title>العيادة</title>'
            f"<link>{SITE}/clinic</link><pubDate>Sat, 02 Mar 2024 09:00:00 GMT</pubDate>"
            "</item></channel></rss>",
            "application/rss+xml; charset=utf-8",
        ),
    }
    for path, route in routes.items():
        proxy[SITE + path] = route
