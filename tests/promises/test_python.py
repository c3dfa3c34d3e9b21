"""The release's public Python names take the same calls, and give the same kind of answer."""

import pytest

from refreshd.daemon import api
from refreshd.refresh.arabic.fold import fold_broadly, fold_for_comparison, tidy
from refreshd.refresh.arabic.noise import mask_noise
from refreshd.refresh.arabic.reduction import reduce, shingles
from refreshd.refresh.page.comparison import Capture, Rules, compare
from refreshd.refresh.page.decode import Decoded, decode
from refreshd.refresh.schedule.policies import PolicyError
from refreshd.refresh.schedule.scheduler import Fit, Observation, Scheduler
from refreshd.refresh.schedule.sketch import sign
from tests.promises.compatibility import lost_parameters
from tests.promises.python_names import describe
from tests.promises.usage import LIBRARY, Tolerance
from tests.promises.user import recorded, upgraded_user

THEN = recorded("interface")["python"]


@pytest.mark.parametrize("name", THEN)
def test_a_name_keeps_its_parameters_fields_and_bases(name):
    then, now = THEN[name], describe(name)
    assert set(then) <= set(now)
    assert lost_parameters(then.get("parameters", []), now.get("parameters", [])) == []
    assert set(then.get("bases", [])) <= set(now.get("bases", []))


def test_a_store_gives_the_public_records_and_errors(tmp_path):
    with upgraded_user(tmp_path) as user, api.open_store(user.store) as store:
        change, diff = store.latest_changes(kind="changed")[0], store.diff(LIBRARY)
        for record, kind in (
            (store, api.Store),
            (store.page(LIBRARY), api.Page),
            (next(store.pages()), api.ExportedPage),
            (store.search("مكتبة")[0], api.Hit),
            (next(store.changes()), api.Change),
            (change.added[0], api.Passage),
            (store.versions(LIBRARY)[0], api.Version),
            (diff, api.Diff),
        ):
            assert isinstance(record, kind)
        spans = [span for line in diff.passages for span in line if span.kind != "same"]
        assert spans == [api.Span("removed", "60"), api.Span(kind="added", text="75")]
        with pytest.raises(api.NotFound):
            store.diff(LIBRARY, 8, 9)
        with pytest.raises(api.CursorError):
            store.changes(1, store_id="another")
        with pytest.raises(api.UsageError):
            store.search("مكتبة", since="soon")
    with pytest.raises(api.StoreError):
        api.open_store(tmp_path / "nowhere")


def test_two_captures_are_compared():
    def saved(ago, fee):
        html = f"<h1>المكتبة</h1><div>{ago}</div><p>رسوم الاشتراك {fee} دينارا.</p>"
        return Capture(LIBRARY, html.encode(), "text/html")

    old, respelled = saved("منذ 5 دقائق", "50"), saved("منذ ساعتين", "٥٠")
    same = compare(old, respelled)
    assert (same.changed, same.new_links, same.refused) == (False, (), None)
    assert ("منذ 5 دقائق", "منذ ساعتين") in [(each.old, each.new) for each in same.masked]
    assert all(isinstance(each.reason, str) for each in same.masked)
    assert compare(old, respelled, Rules(exact=True)).changed is True
    edited = saved("منذ ساعتين", "500")
    found = compare(old, edited, Rules("p", ("div",), False, "utf-8"))
    assert found.added == ("رسوم الاشتراك 500 دينارا.",)
    assert found.removed == ("رسوم الاشتراك 50 دينارا.",)


def test_text_is_decoded_folded_masked_and_reduced():
    text = "<p>افتتاح الجسر الجديد</p>"
    found = decode(text.encode("cp1256"), "text/html; charset=utf-8")
    assert isinstance(found, Decoded) and (found.encoding, found.text) == ("windows-1256", text)
    assert tidy("  كِتَاب \N{RIGHT-TO-LEFT MARK}أحمد ") == "كِتَاب أحمد"
    assert fold_for_comparison("كِتَـــاب أحمد ١٢") == "كتاب احمد 12"
    assert fold_broadly("مسؤول المستشفى") == fold_broadly("مسئول المستشفي")
    assert mask_noise("بقلم سلمى حداد | منذ ساعتين | ١٢١ مشاهدة") == "بقلم سلمى حداد"
    page = ["قالت الحكومة في بيانها إن الحكومة لن ترفع الأسعار", "Subscribe now"]
    assert reduce(page, "asr", "ar") == ["قالت حكوم بيان لن ترفع اسعار"]
    assert (len(shingles(page, "none", "ar")), len(shingles(page, "asr", "ar"))) == (8, 4)
    assert isinstance(sign(shingles(page, "as", "ar")), bytes)


def test_a_scheduler_runs_a_policy_of_ones_own():
    scheduler, fit = Scheduler(Tolerance(), min_interval=300, max_interval=30 * 86400), None
    for hour in range(24):
        signature = sign(range(5 * hour, 5 * hour + 100))
        fit = scheduler.observe(fit and fit.history, Observation(hour * 3600, signature))
    assert isinstance(fit, Fit) and type(fit.history) is type(fit.outlook) is bytes
    due = scheduler.next_visit(fit.outlook, threshold=0.25, weight=1, page_id=1)
    assert 24 < due / 3600 < 32
    assert scheduler.observe(fit.history, Observation(24 * 3600, None)).divergence == 0
    with pytest.raises(PolicyError):
        Scheduler("no-such-policy", 300, 3600)
