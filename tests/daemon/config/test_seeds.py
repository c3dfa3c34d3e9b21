import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from refreshd.daemon.config.seeds import read_seeds
from refreshd.daemon.errors import UsageError

A, B, C = "https://news.example/", "https://sport.example/كرة?p=1,2", "مثال.example"
SEEDS = (A, "https://sport.example/%D9%83%D8%B1%D8%A9?p=1,2", "https://xn--mgbh0fb.example/")
LIST = f"{A}\n{B}\n{C}\n"
SHEET = f'name,URL,score\nالأخبار,{A},1.5\n"Sport, daily","{B}",2\nمثال,{C},3\n'


@pytest.fixture
def read(tmp_path):
    def read(content, name="seeds.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        found = read_seeds(name)
        return found.seeds, found.problems

    return read


@pytest.mark.parametrize("text", [LIST, SHEET, "المواقع\n" + LIST], ids=["list", "sheet", "titled"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "windows-1256"]
)
def test_encoding_and_line_ends_do_not_matter(read, text, end, encoding):
    assert read(text.replace("\n", end).encode(encoding)) == (SEEDS, ())


@pytest.mark.parametrize(
    ("first", "second"),
    [("utf-8", "utf-16-le"), ("utf-8", "utf-16"), ("utf-16", "utf-8"), ("utf-8", "windows-1256")],
)
def test_a_file_added_to_in_another_encoding_is_refused_at_a_line(read, first, second):
    with pytest.raises(UsageError, match=r"line [23] is in another encoding"):
        read(f"{A}\r\n{B}\r\n".encode(first) + f"{C}\r\n".encode(second))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "windows-1256"])
def test_a_short_file_with_a_direction_mark_is_not_misread(read, encoding):
    assert read("\N{RIGHT-TO-LEFT MARK}news.example".encode(encoding)) == ((A,), ())


@pytest.mark.parametrize(
    "text",
    [
        f"# mine\n\n  {A}  # the best\n\t\n{B}\n{C}\n{A}",
        f"Media monitoring, March\n\nURL\n{LIST}",
        f"sep=,\nurl\n{LIST}",
        f"```\n{LIST}```",
        f"1. {A}\n2. {B}\n- {C}",
        f'"{A}",\n"{B}",\n"{C}"',
        f"{A}, {B} {C}",
        f"\N{RIGHT-TO-LEFT MARK}{A}\N{ZERO WIDTH SPACE}\n{B}\N{NO-BREAK SPACE}\n{C}",
        f"{A} the paper\nSport: {B}\n{C} - مثال",
        LIST.replace("\n", "\N{LINE SEPARATOR}"),
    ],
    ids=range(10),
)
def test_a_list_may_be_laid_out_as_people_do(read, text):
    assert read(text) == (SEEDS, ())


@pytest.mark.parametrize("name", ["seeds.csv", "seeds.txt"])
@pytest.mark.parametrize(
    "text",
    [
        f"Our sources,,\n,,\n{SHEET},,\n",
        f"sep=;\nالاسم;الرابط\nأ;{A}\nب;{B}\nج;{C}",
        f"1\t{A}\n2\t{B}\n3\t{C}",
        f'#,site,url\n1,x.example,{A}\n2,y.example,"{B}"\n3,z.example,{C}',
        f'url,note\n{A},"two\nlines, see https://x.example/"\n"{B}",\n{C},5" disk',
        f'"url"\n"{A}"\n"{B}"\n"{C}"',
        f"| name | url |\n|---|---|\n| a | {A} |\n| b | {B} |\n| c | {C} |",
        f'{A},news\n"{B}",sport\n{C},other',
        SHEET + SHEET,
    ],
    ids=range(9),
)
def test_a_sheet_gives_its_column_of_addresses(read, text, name):
    assert read(text, name) == (SEEDS, ())


def test_commas_in_an_address_do_not_make_a_table(read):
    urls = ("https://a.example/0,7,1.html", "https://a.example/0,7,2.html")
    assert read("\n".join(urls)) == (urls, ())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ftp://a.example/", "only http and https"),
        ("just some words", "not a web address"),
        ("2024", "not a web address"),
        ("me@a.example", "not a web address"),
        ("http://", "not a valid URL"),
        ("https://a.example/two words", "holds a space"),
        ("https://a.example/x\0y", "control character"),
        ("ftp://me:hunter2/@a.example/", "'ftp://a.example/'"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_go_on(read, line, cause):
    seeds, (problem,) = read(f"{A}\n{line}\n{B}\n{C}")
    assert seeds == SEEDS
    assert problem.startswith("seeds.txt: line 2: ")
    assert cause in problem


def test_a_row_without_an_address_is_named(read):
    seeds, (problem,) = read(SHEET + "Total,,6.5", "seeds.csv")
    assert seeds == SEEDS
    assert "line 5: skipped 'Total'" in problem


def test_an_address_cut_by_an_unquoted_comma_is_not_taken(read):
    seeds, (problem,) = read(f"name,url\na,{A}\nb,{B}", "seeds.csv")
    assert seeds == (A,)
    assert "line 3" in problem


@pytest.mark.parametrize("text", ["", "# none\n", "url\n"])
def test_a_file_without_seeds_says_so(read, text):
    assert read(text) == ((), ("seeds.txt holds no seeds",))


@pytest.mark.parametrize("sign", ["\r", ":", ",", "://", " ", "a.", '"'])
def test_a_long_run_of_one_sign_does_not_hang(read, sign):
    assert A in read(f"{A}\nhttps{sign * 100_000}x\n")[0]


def test_a_broken_workbook_is_refused_by_name(read):
    with pytest.raises(UsageError, match=r"seeds\.xlsx is an Office document"):
        read(b"PK\x03\x04", "seeds.xlsx")


@settings(
    max_examples=300,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(st.sampled_from([*'\n\n",;\t| #-[@', A, C, "url", "sep=", "x", "1."]), max_size=14))
def test_any_text_gives_seeds_or_problems(read, pieces):
    seeds, problems = read("".join(pieces), "seeds.csv")
    assert seeds or problems
    assert all(seed.startswith("http") and seed.isascii() for seed in seeds)
