import csv

import pytest
from selectolax.lexbor import LexborHTMLParser

from refreshd.refresh.arabic.language import detect_language
from refreshd.refresh.page.decode import decode
from tests.shared import SHARED, needs_shared

TEXTS = {
    "ar": "افتتحت البلدية جسرا جديدا على النهر بعد عامين من العمل",
    "fa": "شهرداری پس از دو سال کار پل تازه\u200cای را بر روی رودخانه باز کرد",
    "ur": "بلدیہ نے دو سال کے کام کے بعد دریا پر نیا پل کھول دیا ہے",
    "ps": "ښاروالۍ له دوو کلونو کار وروسته په سیند باندې نوی پل پرانیست",
    "ku": "شارەوانی دوای دوو ساڵ لە کارکردن پردێکی نوێی لەسەر ڕووبارەکە کردەوە",
    "sd": "ميونسپالٽي ٻن سالن جي ڪم کان پوءِ درياهه تي نئين پل کولي ڇڏي آهي",
    "ug": "شەھەرلىك ھۆكۈمەت ئىككى يىللىق ئىشتىن كېيىن يېڭى بىر كۆۋرۈك ئاچتى",
    "en": "The council opened a new bridge over the river after two years of work",
    "fr": "La mairie a ouvert un nouveau pont sur le fleuve après deux ans de travaux",
    "tr": "Belediye iki yıl sonra nehir üzerinde yeni bir köprü açtı ve bu çok önemli",
    "pt": "A câmara abriu uma nova ponte sobre o rio depois de dois anos de obras",
    "pl": "Miasto otworzyło nowy most na rzece po dwóch latach budowy",
    "sw": "Halmashauri imefungua daraja jipya juu ya mto baada ya miaka miwili ya kazi",
    "uk": "Місто відкрило новий міст через річку після двох років роботи",
    "zh": "經過兩年的施工，市政府在河上開通了一座新橋",
    "he": "העירייה פתחה גשר חדש מעל הנהר",
    "ru": "Город открыл новый мост через реку",
}


@pytest.mark.parametrize("language", TEXTS)
@pytest.mark.parametrize("declared", [None, "ar", "en-US", "fa_IR"])
def test_the_text_decides_whatever_the_page_declares(language, declared):
    assert detect_language(TEXTS[language], declared) == language


def test_the_keyboard_does_not_decide():
    assert detect_language(TEXTS["fa"].replace("ی", "ي").replace("ک", "ك")) == "fa"
    assert detect_language("کان الکتاب فی المکتبة التی فی المدینة") == "ar"


@pytest.mark.parametrize(
    "text",
    [
        "مصر",
        "أسعار الذهب",
        "شلونك؟ گلتلك چان الجو حلو اليوم بالبصرة",
        "هذا مثال على حلقة في بايثون: for item in range(count): total += compute(item, scale)",
    ],
)
def test_short_dialect_and_technical_arabic_is_arabic(text):
    assert detect_language(text) == "ar"


def test_an_english_page_that_quotes_arabic_is_english():
    assert detect_language(f"{TEXTS['en']}. The sign on it says أهلا وسهلا in gold.", "ar") == "en"


def test_a_text_that_says_as_much_in_arabic_as_in_english_is_arabic():
    assert detect_language(f"{TEXTS['en']} {TEXTS['ar']}", "en") == "ar"


def test_an_opening_abstract_does_not_speak_for_a_long_text():
    assert detect_language(f"{TEXTS['en']} " * 80 + f"{TEXTS['ar']} " * 400) == "ar"


def test_the_declaration_settles_only_what_the_text_leaves_open():
    assert detect_language("Hotel Marina", "fi") == "fi"
    assert detect_language("Kaupunki avasi uuden sillan", "ar") == "fi"
    assert detect_language("12 + 34", "ar") is None


def test_controls_and_noncharacters_are_passed_over():
    assert detect_language(TEXTS["en"] + "\x00\x85\ufdd0\uffff\ud800\U0001fffe") == "en"


@needs_shared
def test_no_unmixed_real_page_is_missed():
    with (SHARED / "corpus/manifest.tsv").open(encoding="utf-8") as manifest:
        rows = [
            row
            for row in csv.DictReader(manifest, delimiter="\t")
            if row["path"].endswith(".html") and "mixed" not in row["note"]
        ]
    assert len(rows) > 70
    for row in rows:
        tree = LexborHTMLParser(decode((SHARED / "corpus" / row["path"]).read_bytes()).text)
        tree.strip_tags(["script", "style"])
        text = " ".join(tree.text(separator=" ").split())
        assert detect_language(text) == row["language"], row["path"]


@pytest.mark.parametrize("language", ["fa", "ur", "en"])
def test_a_long_text_that_cites_arabic_titles_keeps_its_language(language):
    titles = "الكتاب المقدمة الرسالة"
    assert detect_language(f"{TEXTS[language]} {TEXTS[language]} {titles} " * 12) == language
