import itertools

import pytest

from refreshd.refresh.site.events.replacement import Wall, first_sight, replacement
from tests import shared

from .reading import STORY, TITLE, html, read

PASSWORD = '<form><input name="u"><input type="password"><button>تم</button></form>'
BUTTONS = "<form><button>نعم</button><button>لا</button></form>"
LEAD = f"<p>{STORY[0]}</p>"


def p(*texts):
    return "".join(f"<p>{text}</p>" for text in texts)


WALLS = {
    "a bare form": html(PASSWORD, "بوابة القراء"),
    "a form in other words": html(
        p(
            "أهلا بعودتك إلى بيتك الثاني، عرفنا بنفسك حتى نفتح"
            " لك الأبواب ونريك ما فاتك منذ زيارتك الأخيرة."
        )
        + p("نسيت بياناتك؟ لا بأس، سنرسل إليك ما يعينك على استعادتها في دقائق قليلة.")
        + PASSWORD,
        "أهلا بك",
    ),
    "a code by phone": html(
        p("أدخل رقم جوالك وسنرسل إليك رمز التحقق لتتمكن من الدخول إلى حسابك."), "التحقق من الهوية"
    ),
    "single sign-on": html(
        p("هذه الخدمة تتطلب الدخول عبر النفاذ الوطني الموحد. سيتم تحويلك إلى صفحة التحقق."),
        "النفاذ",
    ),
    "an English login": html(p("Please sign in to continue.") + PASSWORD, "Sign in"),
    "consent by links": html(
        p(
            "يستعين هذا الموقع بتقنيات التتبع لتخصيص المحتوى وتحليل"
            " الزيارات، واستمرارك في التصفح يعني موافقتك على ذلك."
        )
        + '<a href="/ok">موافق</a>',
        "إشعار",
    ),
    "consent in other words": html(
        p("نعالج نحن و842 جهة أخرى معلومات مخزنة على جهازك لأغراض القياس والتسويق وتطوير المنتجات.")
        + p("ولك أن تسحب ما منحته متى أردت من أسفل الشاشة.")
        + BUTTONS,
        "لحظة واحدة",
    ),
    "an age check": html(p("هل تجاوزت الثامنة عشرة؟ ما سيلي غير ملائم للصغار.") + BUTTONS, "تأكيد"),
    "a forum's refusal": html(
        p(
            "أنت لم تسجل الدخول بعد أو أنك لا تملك صلاحية لدخول"
            " لهذه الصفحة. هذا قد يكون عائدا لأحد هذه الأسباب:"
        )
        + "<ol><li>أن غير مسجل للدخول. إملاء الاستمارة أدنى هذه الصفحة وحاول مرة أخرى.</li>"
        + (
            "<li>إذا كنت تحاول كتابة مشاركة، ربما قامت الإدارة بحظر"
            " حسابك، أو أن حسابك لم يتم تفعيله بعد.</li></ol>"
        ),
        "رسالة إدارية",
    ),
    "staff only": html(
        p(
            "هذه المادة متاحة لمنسوبي الجهة من داخل شبكتها فقط،"
            " وللاستفسار تواصل مع مكتب المساندة الفنية."
        ),
        "غير مصرح",
    ),
    "a refusal in other words": html(
        p("نعتذر، لا تخولك رتبتك الحالية فتح هذا الركن. اطلب ترقيتها من المسؤول ثم عد إلينا."),
        "تعذر الفتح",
    ),
    "another country": html(p("عذرا، هذا المحتوى غير متاح في بلدك بسبب حقوق البث."), "تنبيه"),
    "a protected post": html(p("هذا المحتوى محمي بكلمة مرور. لعرضه أدخل كلمة المرور:") + PASSWORD),
    "a meter": html(
        LEAD + p("لقد قرأت مقالاتك المجانية الثلاث لهذا الشهر.") + '<a href="/x">المزيد</a>'
    ),
    "an offer in other words": html(
        LEAD
        + '<div class="box"><h3>الصحافة الجيدة تستحق ثمنها</h3>'
        + p("بدينارين في الشهر تفتح لك كل تحقيقاتنا وأرشيفنا منذ التأسيس، وتلغي متى شئت.")
        + '<a href="/plans">ابدأ اليوم</a></div>'
    ),
    "a cut in mid-sentence": html(
        p(STORY[0], STORY[1][:40] + "...", "سجل مجانا لتقرأ المزيد.") + '<a href="/join">تسجيل</a>'
    ),
    "a hidden offer": html(LEAD + '<div class="paywall-overlay"></div>'),
    "most of it, and an offer": html(p(*STORY[:3], "لمتابعة القراءة اشترك في النسخة الرقمية.")),
    "a domain for sale": html(p("Make an offer today."), "news.example is for sale"),
    "a bare server": html(
        p("If you see this page, the web server is running."), "Welcome to nginx!"
    ),
}
NEWS = {
    "another story": html(
        p(
            "أغلقت الشرطة طريق الساحل فجر اليوم بعد انهيار"
            " صخري لم يوقع إصابات، وحولت السير إلى الجبل."
        )
        + p("وتعمل الآليات على رفع الركام، ويتوقع أن يعود السير إلى طبيعته قبل المساء."),
        "انهيار يغلق طريق الساحل",
    ),
    "a short one beside a login box": html(
        p("تأجل افتتاح مكتبة المرسى إلى الربيع بعد تسرب المياه إلى قاعة المخطوطات."),
        "تأجيل الافتتاح",
        side=f'<div id="sidebar">{PASSWORD}</div>',
    ),
    "one about accounts": html(
        p("أعلن المصرف المركزي أن فتح الحساب صار متاحا عبر الموقع، وأن تسجيل الدخول يتم بالبصمة.")
        + p("وقال المحافظ إن القرار يخدم سكان القرى البعيدة، وإن الفروع ستبقى مفتوحة لكبار السن."),
        "فتح الحسابات عن بعد",
    ),
    "a withdrawal": html(
        p("تم حذف هذا المقال من الموقع بطلب من كاتبه، ونعتذر لزوار الصفحة."), "محذوف"
    ),
    "a shorter ending": html(p(*STORY[:2], "وألغت البلدية خطة المتحف لنقص التمويل.")),
    "a trim beside a newsletter": html(
        p(*STORY[:4]) + '<div class="newsletter">اشترك الآن في نشرتنا البريدية.</div>'
    ),
    "an edit of a paid article": html(
        p(*STORY[:4], "وغاب الوزير عن الحفل."),
        head='<script type="application/ld+json">{"isAccessibleForFree":false}</script>',
    ),
}


def wall_of(old, new):
    found = replacement(old[0], *new)
    return found and found.wall


@pytest.mark.parametrize("name", WALLS)
def test_a_wall_shows_by_itself(name):
    assert wall_of(read(html(STORY)), read(WALLS[name])) not in (None, Wall.LANGUAGE)


@pytest.mark.parametrize("name", NEWS)
def test_news_is_no_wall_however_little_is_left(name):
    assert wall_of(read(html(STORY)), read(NEWS[name])) is None
    assert first_sight(*read(NEWS[name])) is None


def test_two_addresses_of_one_article_may_be_rewritten_alike():
    new = read(NEWS["another story"])
    one, twin = (replacement(read(html(STORY, t))[0], *new) for t in (TITLE, f"{TITLE} - طباعة"))
    other = replacement(read(NEWS["one about accounts"])[0], *new)
    assert not one.is_like(twin) and one.is_like(other)


@shared.needs_shared
def test_no_real_page_is_a_wall_at_first_sight_or_for_certain_in_the_place_of_another():
    files = sorted((shared.SHARED / "corpus/pages").glob("*.html"))[::3]
    pages = list(filter(None, (read(file.read_bytes()) for file in files)))
    assert len(pages) > 15
    assert [page[0].title for page in pages if first_sight(*page)] == []
    walls = [(new[0].title, wall_of(old, new)) for old, new in itertools.pairwise(pages)]
    assert [each for each in walls if each[1] and each[1].is_certain] == []
