import itertools
import random
from contextlib import suppress
from datetime import date

import pytest

from refreshd.daemon.api import UsageError
from refreshd.daemon.reading.matching import query_matcher
from refreshd.daemon.store.content import search_index
from refreshd.daemon.store.database import DATABASE, reading, transaction
from refreshd.daemon.store.lexicon import search_terms


def names(hits):
    return [hit.url.rpartition("/")[2] for hit in hits]


def marked(hit):
    return [hit.snippet[start:end] for start, end in hit.highlights]


@pytest.mark.parametrize(
    ("stored", "asked", "shown"),
    [
        ("قرأت دَفْتَر إبراهيم أمس", "دفتر ابراهيم", ["دَفْتَر", "إبراهيم"]),
        ("كتب بالقلم وبالدفتر معا", "الدفتر", ["وبالدفتر"]),
        ("قرأت الدفتر", "دَفْتَر", ["الدفتر"]),
        ("في عام ٢٠٢٤، بدأ", "2024", ["٢٠٢٤"]),
        ("في عام 2024 بدأ", "۲۰۲۴", ["2024"]),
        ("وصل إلى «المـــدرسة».", "مدرسه", ["المـــدرسة"]),
        ("زار مستشفى المدينة", "مستشفي", ["مستشفى"]),
        ("قال المسئول", "مسؤول", ["المسئول"]),
        ("اجتمع الوزير", "وزير", ["الوزير"]),
        ("الوضع بغزة", "غزة", ["بغزة"]),
        ("هطلت الأمطار بتونس", "تونس", ["بتونس"]),
        ("سافر إلى مصر", "\ufee3\ufebc\ufeae", ["مصر"]),
        ("انتشر كوفيد-19 سريعا", "كوفيد-١٩", ["كوفيد-19"]),
        ("تحديث Café وiPhone", "CAFE", ["Café"]),
        ("آنها می\u200cروند", "ميروند", ["می\u200cروند"]),
    ],
)
def test_a_word_is_found_in_any_spelling_and_shown_in_its_own(writer, store, stored, asked, shown):
    writer.put("other", "نص لا صلة له")
    writer.put("wanted", "مقدمة", stored)
    (hit,) = store.search(asked)
    assert (hit.snippet, marked(hit)) == (stored, shown)


def test_exact_forms_come_before_other_forms(writer, store):
    writer.put("prefixed", "بمدرسة بمدرسة بمدرسة")
    writer.put("stem", "المدرسة والمدرسات المدرسة", title="المدرسة")
    writer.put("exact", "كلام كثير " * 50 + "مدرسة")
    hits = store.search("مدرسة")
    assert names(hits) == ["exact", "stem", "prefixed"]
    assert [hit.exact for hit in hits] == [True, False, False]
    assert hits[0].score > hits[1].score > hits[2].score


def test_an_equals_sign_asks_for_that_form_alone(writer, store):
    writer.put("bare", "قَرار عن المدارس")
    writer.put("inflected", "القرارات عن مدرسة")
    writer.put("third", "بيانات")
    assert names(store.search("=قرار")) == names(store.search("=قرار مدرسة")) == ["bare"]
    assert names(store.search("قرار -=قرار")) == ["inflected"]
    assert names(store.search("=قرار OR بيان")) == ["bare", "third"]
    assert store.search('="قرار عن مدرسة"') == []


@pytest.mark.parametrize(
    "query",
    ["قرار", "=قرار", "عبد الله", '"عبدالله الرملي"', "أعضاء -قطرة", "قطر OR =لجنة", "كتاب عضو"],
)
def test_the_index_and_the_matcher_agree(writer, store, query):
    texts = [
        "قراراً للجنة",
        "قرار عبد الله الرملي",
        "عبدالله عضو في قطر",
        "قطرة لجنة عضوين",
        "كتب الأعضاء",
    ]
    for number, text in enumerate(texts):
        writer.put(str(number), text)
    matched = [str(n) for n, text in enumerate(texts) if query_matcher(query).matches([text])]
    assert sorted(names(store.search(query))) == matched
    assert 0 < len(matched) < len(texts)


def test_any_ranks_pages_by_how_much_of_a_question_they_hold(writer, store):
    writer.put("one", "السفر ممتع", "هطل المطر")
    writer.put("particles", "متى وكيف وفي أي شيء")
    writer.put("two", "سعر القمح", "هطل المطر")
    writer.put("all", "ارتفعت أسعار القمح قبل السفر")
    for number in range(6):
        writer.put(str(number), "خبر آخر")
    question = "متى ارتفع سعر القمح في السفر؟"
    assert store.search(question) == []
    hits = store.search(question, any=True)
    assert names(hits) == ["all", "two", "one"]
    assert [int(hit.score) for hit in hits] == [1, 0, 0]
    assert names(store.search(f"{question} -مطر", any=True)) == ["all"]
    assert names(store.search("=القمح =ممتع", any=True)) == ["one", "two", "all"]


def test_sorting_by_date_puts_the_newest_first_in_whatever_form(writer, store):
    writer.put("old", "خبر", published="2020-01-01")
    writer.put("undated", "الأخبار")
    writer.put("east", "خبر", published="2025-01-01T02:00:00+03:00")
    writer.put("west", "بالخبر", published="2024-12-31T23:30:00Z")
    hits = store.search("خبر", sort="date")
    assert names(hits) == ["west", "east", "undated", "old"]
    assert [hit.exact for hit in hits] == [False, True, False, True]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"kind": "Article"}, "ab"),
        ({"kind": "hub,document"}, "c"),
        ({"author": "عبد الله"}, "a"),
        ({"author": "علي"}, "a"),
        ({"author": ["احمد عليان", "لا أحد"]}, "b"),
        ({"section": "رياضه", "kind": "article"}, "b"),
    ],
)
def test_pages_are_chosen_by_kind_author_and_section(writer, store, filters, expected):
    rows = {
        "a": ("article", "عبدالله الرملي; سارة علي", "اقتصاد"),
        "b": ("article", "أحمد عليان", "رياضة"),
        "c": ("hub", None, "رياضة"),
        "d": (None, None, None),
    }
    for name, row in rows.items():
        update = "UPDATE versions SET kind = ?, author = ?, section = ? WHERE page_id = ?"
        writer.db.execute(update, (*row, writer.put(name, "خبر").id))
    assert names(store.search("خبر", **filters)) == list(expected)
    assert names(store.pages(**filters)) == list(expected)


def test_a_particle_does_not_make_another_word_of_the_query(writer, store):
    writer.put("other words", "الفقرة الأولى عن البحر")
    assert store.search("قرية") == store.search("حر") == []


def test_letters_that_broad_folding_joins_still_decide_the_order(writer, store):
    writer.put("on", "على الطاولة")
    writer.put("ali", "علي الطالب")
    assert names(store.search("علي")) == ["ali", "on"]
    assert names(store.search("على")) == ["on", "ali"]


def test_titles_repeats_and_short_pages_rank_higher(writer, store):
    writer.put("long", "قمح " + "كلمة " * 60)
    writer.put("short", "قمح كلمة كلمة")
    writer.put("repeated", "قمح قمح كلمة")
    writer.put("titled", "كلمة كلمة", title="قمح")
    assert names(store.search("قمح")) == ["titled", "repeated", "short", "long"]


def test_a_phrase_keeps_its_order_and_stays_within_a_passage(writer, store):
    writer.put("phrase", "ارتفعت أسعار الذهب اليوم")
    writer.put("inflected", "وأسعار ذهب المناجم")
    writer.put("reversed", "الذهب أسعار")
    writer.put("apart", "ثبات أسعار", "الذهب يلمع")
    for quoted in ('"أسعار الذهب"', "«اسعار الذهب»"):
        hits = store.search(quoted)
        assert names(hits) == ["phrase", "inflected"]
        assert marked(hits[0]) == ["أسعار الذهب"]
    assert len(store.search("أسعار الذهب")) == 4


def test_alternatives_and_exclusions(writer, store):
    writer.put("a", "تصدير القمح")
    writer.put("b", "تصدير الشعير")
    writer.put("c", "تصدير النفط")
    assert names(store.search("تصدير قمح OR شعير")) == ["a", "b"]
    assert names(store.search("تصدير -قمح")) == ["b", "c"]
    assert names(store.search('تصدير -"تصدير النفط"')) == ["a", "b"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"host": "www.news.example"}, "ab"),
        ({"host": ["https://other.example/", "sport.news.example"]}, "cd"),
        ({"host": "*.news.example"}, "abc"),
        ({"host": "unknown.example"}, ""),
        ({"language": "FA-ir"}, "d"),
        ({"since": "2023-06-30"}, "bcd"),
        ({"until": date(2023, 6, 30)}, "ab"),
        ({"since": "٢٠٢٣", "until": "2023-06"}, "b"),
        ({"since": "15 آذار 2024", "until": "2024-03-15"}, "c"),
        ({"changed_since": "2024-03-15T03:03:00+03:00"}, "cd"),
        ({"host": "news.example", "language": "ar,fa", "since": "2021"}, "b"),
    ],
)
def test_filters_choose_the_same_pages_in_search_and_export(writer, store, filters, expected):
    writer.put("a", "خبر", published="2020-01-01")
    writer.put("b", "خبر", published="2023-06-30T23:00:00Z")
    writer.put("https://sport.news.example/c", "خبر")
    writer.put("https://other.example/d", "خبر", language="fa", published="2025-01-01")
    assert names(store.search("خبر", **filters)) == list(expected)
    assert names(store.pages(**filters)) == list(expected)


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"host": "a b"}, "not a host"),
        ({"host": "a.example/path"}, "not a host"),
        ({"host": "\udcff"}, "not a host"),
        ({"language": "arabic"}, "not a language"),
        ({"since": "2024-13-45"}, "not a date"),
        ({"until": "'; DROP TABLE pages"}, "not a date"),
        ({"since": "2025", "until": "2024"}, "no day is both"),
        ({"changed_since": "noon"}, "not a time"),
        ({"kind": "feed"}, "no page is of kind"),
        ({"author": "--"}, "no letter"),
        ({"sort": "size"}, "cannot sort"),
        ({"limit": -1}, "limit must be"),
    ],
)
def test_an_odd_filter_is_named(store, filters, message):
    with pytest.raises(UsageError, match=message):
        store.search("خبر", **filters)


def test_near_duplicates_are_collapsed_before_the_limit_and_after_the_filters(writer, store):
    original = writer.put("original", "بيان الوزارة")
    for number in range(310):
        writer.put(f"https://agency.example/{number}", "بيان الوزارة", duplicate_of=original.id)
    writer.put("other", "بيان طويل من جهة أخرى")
    hits = store.search("بيان", limit=2)
    assert [(names([hit]), hit.duplicates) for hit in hits] == [(["original"], 310), (["other"], 0)]
    assert hits[1].exact
    assert names(store.search("بيان", offset=1)) == ["other"]
    assert names(store.search("بيان", host="agency.example")) == ["0"]
    assert len(store.search("بيان", duplicates=True, limit=10**30)) == 312
    assert names(store.pages(duplicates=False)) == ["original", "other"]


@pytest.mark.parametrize(
    "query",
    ['"خبر', "NEAR(خبر", "خبر*", "^خبر", "title:خبر", "خبر AND", "NOT خبر", "خبر OR", "خبر\0"],
)
def test_the_syntax_of_fts5_is_text(writer, store, query):
    writer.put("page", "near title خبر and or not")
    assert names(store.search(query)) == ["page"]


@pytest.mark.parametrize("query", ["", '"', "؟!", "-خبر", "\u064e", "\udcff", "خبر " * 201])
def test_a_query_with_nothing_to_look_for_says_so(store, query):
    with pytest.raises(UsageError, match="the query has"):
        store.search(query)


def test_no_jumble_of_characters_breaks_indexing_or_search(writer, store):
    parts = [
        *"\"'-*()^:+_ ،«»¶ﷺـ\u064e\u200c\u202e\x01½²İß中😀",
        " OR ",
        "خبر",
        "و",
        "ال",
        "a",
        "1",
    ]
    chance = random.Random(1)
    found = 0
    for number in range(150):
        text = "".join(chance.choices(parts, k=12))
        writer.put(str(number), text)
        with suppress(UsageError):
            store.search(text, limit=2)
        if words := [word for word in text.split() if word.strip("ـ").isalnum()]:
            assert str(number) in names(store.search(words[0], limit=150))
            found += 1
    assert found > 10


def test_a_page_is_found_only_by_its_current_text(writer, store):
    writer.put("changed", "قديم")
    writer.put("gone", "قديم")
    writer.put("changed", "جديد")
    writer.drop("gone")
    assert names(store.search("قديم")) == []
    assert names(store.search("جديد")) == ["changed"]
    for table in ("search_words", "search_stems"):
        writer.db.execute(f"INSERT INTO {table} ({table}) VALUES ('integrity-check')")
    with reading(writer.folder) as db:
        assert search_index.problems(db) == []


def test_an_index_out_of_step_is_reported(writer):
    lost, stray = writer.put("lost", "نص"), writer.put("stray", "نص")
    search_index.unindex(writer.db, lost.id)
    writer.db.execute("UPDATE pages SET status = 'gone' WHERE id = ?", (stray.id,))
    writer.db.execute("INSERT INTO search_words (rowid, text) VALUES (99, 'x')")
    assert search_index.problems(writer.db) == [
        "1 pages are missing from the search index",
        "1 search entries belong to no stored page",
        "1 rows of search_words have no search entry",
    ]


def test_a_page_with_a_damaged_entry_is_skipped_and_can_be_indexed_again(writer, store, caplog):
    page = writer.put("damaged", "خبر قديم", "خبر", title="عنوان")
    writer.put("whole", "خبر آخر من مكان بعيد")
    (terms,) = writer.db.execute("SELECT terms FROM search_entries ORDER BY page_id").fetchone()
    flipped = terms[:20] + bytes([terms[20] ^ 1]) + terms[21:]
    writer.db.execute("UPDATE search_entries SET terms = ? WHERE page_id = ?", (flipped, page.id))
    assert names(store.search("خبر", limit=1)) == ["whole"]
    assert page.url in caplog.text
    writer.put("damaged", "جديد")
    assert store.search("قديم OR عنوان") == []
    assert names(store.search("جديد")) == ["damaged"]


@pytest.mark.parametrize("others", [0, 3, 40])
def test_scrubbing_leaves_no_word_of_an_unindexed_page_in_the_file(writer, others, monkeypatch):
    def on_disk():
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return b"confidential" in (writer.folder / DATABASE).read_bytes()

    def index(page_id, word):
        text = " ".join(f"{n}{word}" for n in range(page_id, page_id + 1000))
        search_index.index(db, page_id, search_terms(None, [text]))

    monkeypatch.setattr(search_index, "_MERGE_STEP", 4)
    db, page_ids = writer.db, itertools.count(1)
    index(5000, "confidential")
    for page_id in itertools.islice(page_ids, others):
        index(page_id, "public")
    assert on_disk()
    with transaction(db):
        search_index.unindex(db, 5000)
        for _ in search_index.scrubbing(db):
            db.connection.commit()
            db.execute("BEGIN")
            search_index.index(db, next(page_ids), search_terms(None, ["1000public"]))
    assert not on_disk()
    found = db.execute("SELECT rowid FROM search_words('1000public')").fetchall()
    assert found == [(page_id,) for page_id in range(1, next(page_ids))]
    assert db.execute("SELECT count(*) FROM search_entries").fetchone()[0] == len(found)


def test_the_command_writes_pages_as_json_and_disarms_terminal_escapes(writer, commands):
    writer.put("page", "\x1b[2J خبر \x9b عاجل", title="\x1b]0;عنوان\x07", published="2024-03-01")
    (hit,) = commands.json("search", "خبر", "عاجل", "--json")
    assert hit["text"] == "\x1b[2J خبر \x9b عاجل"
    shown = commands.output("search", "خبر").decode()
    assert "https://news.example/page  (2024-03-01)" in shown
    assert not {"\x1b", "\x9b", "\x07"} & set(shown)
    assert "no words" in commands.refusal("search", '"')
