import pytest

from refreshd.refresh.page.findings import Block, BlockType
from refreshd.refresh.page.markdown import to_markdown
from refreshd.refresh.page.text.table_headers import with_implied_headers

ROW = Block(BlockType.TABLE_ROW, table=1)
FEES = ["تجديد جواز | ٥٠", "بدل فاقد | ١٢٠"]
STAFF = ["عمر سعيد أحمد | مدير المبيعات | الإسكندرية", "ليلى حسن علي | محاسبة أولى | المنصورة"]


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        pytest.param(["الخدمة | الرسم", *FEES], [0], id="words over figures"),
        pytest.param(["جدول الرسوم", "الخدمة | الرسم", *FEES], [1], id="under a title"),
        pytest.param(["| ٢٠٢٤", *FEES], [0], id="a year, and an empty corner"),
        pytest.param(["الاسم | الوظيفة | الفرع", *STAFF], [0], id="short labels over words"),
        pytest.param(["تصديق | ٣٠", *FEES], [], id="figures from the start"),
        pytest.param(["Cairo | 1952", "Rabat | 1956", "Doha | 1971"], [], id="a column of years"),
        pytest.param(["سعاد محمود زكي | مهندسة شبكات | القاهرة", *STAFF], [], id="like rows"),
        pytest.param(["Hue | red", "Material | cotton", "Origin | Egypt"], [], id="named values"),
        pytest.param(["الخدمة | الرسم", FEES[0]], [], id="too few rows to tell"),
        pytest.param(["a title"], [], id="one cell"),
    ],
)
def test_a_first_row_is_a_header_only_if_it_is_plainly_unlike_the_rest(rows, header):
    blocks = with_implied_headers(rows, [ROW] * len(rows))
    assert [line for line, block in enumerate(blocks) if block.header] == header


def test_markdown_has_the_title_above_the_table_and_the_header_in_its_place():
    written = to_markdown(None, ["Fees", "Service | Fee", "a | 1", "b | 2"], [ROW] * 4)
    assert written == "Fees\n\n| Service | Fee |\n| --- | --- |\n| a | 1 |\n| b | 2 |\n"
