import pytest

from refreshd.refresh.page.edits.describe import EditKind, Reading, describe_edit
from refreshd.refresh.page.edits.routine import Habits, is_routine
from refreshd.refresh.page.findings import Block, BlockType, Details, Kind
from tests.refresh.page.pages import HEADLINE, SAYINGS, STORY

FIGURES, ADDITION = [(EditKind.FIGURES,)], [(EditKind.ADDITION,)]
SWAP = [(EditKind.ADDITION, EditKind.DELETION)]
DAY = "2024-03-15"


def version(last, published=None, part=BlockType.PARAGRAPH, title=HEADLINE):
    blocks = [Block(BlockType.PARAGRAPH)] * len(STORY) + [Block(part)] * bool(last)
    passages = (*STORY, *filter(None, [last]))
    return Reading(title, published, passages, Details(blocks=tuple(blocks)))


def figure(**how):
    return version("سعر طن القمح اليوم 50", **how), version("سعر طن القمح اليوم 70", **how)


def saying():
    return version(SAYINGS[0]), version(SAYINGS[1])


def prices(price):
    rows = [f"سعر طن القمح من الدرجة {grade} | {price + grade}" for grade in range(5)]
    blocks = (Block(BlockType.PARAGRAPH), *[Block(BlockType.TABLE_ROW)] * len(rows))
    return Reading(HEADLINE, None, ("أسعار اليوم في أسواق الجملة", *rows), Details(blocks=blocks))


def entry(**how):
    return version("", **how), version("وصل الوفد إلى المطار قبل قليل", **how)


@pytest.mark.parametrize(
    ("pair", "habits", "routine"),
    [
        pytest.param(figure(), Habits(True, 6, 5, []), True, id="new on each load"),
        pytest.param(saying(), Habits(True, 1, 1, SWAP), True, id="a saying of the day"),
        pytest.param(saying(), Habits(True, 1, 1, FIGURES), False, id="a first swap"),
        pytest.param((prices(50), prices(70)), Habits(True, 9, 0, []), True, id="prices"),
        pytest.param(figure(), Habits(False, 30, 3, FIGURES * 3), True, id="a lone page of rates"),
        pytest.param(entry(published=DAY), Habits(True, 3, 3, ADDITION * 3), True, id="live blog"),
        pytest.param(figure(), Habits(True, 5, 0, []), False, id="terms that had stood"),
        pytest.param(figure(), Habits(False, 0, 0, []), False, id="a site without dates"),
        pytest.param(entry(published=DAY), Habits(True, 1, 1, ADDITION), False, id="an update"),
        pytest.param(
            figure(published=DAY), Habits(True, 3, 3, ADDITION * 3), False, id="in a live blog"
        ),
        pytest.param(
            figure(published=DAY), Habits(True, 3, 3, FIGURES * 3), False, id="a rising toll"
        ),
        pytest.param(
            figure(published=DAY, part=BlockType.TABLE_ROW),
            Habits(True, 0, 0, []),
            False,
            id="an article's table",
        ),
        pytest.param(
            (version(""), version("", title="إغلاق الميناء")),
            Habits(True, 0, 0, []),
            False,
            id="a headline",
        ),
    ],
)
def test_only_what_a_page_does_as_a_matter_of_course_is_routine(pair, habits, routine):
    edit = describe_edit(*pair, Kind.ARTICLE)
    assert edit.silent
    assert is_routine(edit, *pair, habits) is routine


@pytest.mark.parametrize("earlier", [0, 1, 2])
@pytest.mark.parametrize("site_gives_dates", [False, True])
@pytest.mark.parametrize("published", [None, DAY])
def test_an_articles_first_three_corrections_are_never_routine(
    earlier, site_gives_dates, published
):
    in_a_table = figure(published=published, part=BlockType.TABLE_ROW)
    for pair in (figure(published=published), entry(published=published), in_a_table):
        edit = describe_edit(*pair, Kind.ARTICLE)
        habits = Habits(site_gives_dates, earlier, earlier, [edit.edits] * earlier)
        assert edit.silent
        assert not is_routine(edit, *pair, habits)
