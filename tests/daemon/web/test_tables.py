from refreshd.daemon.store.records import Trouble


def test_tables_show_an_arabic_address_as_people_read_it_and_json_does_not(fill, cli):
    typed = "http://موقع.مصر/أخبار/اليوم"
    page = fill.page(typed, ["كتاب"], ["كتاب جديد"])
    fill.site(page.url.split("/")[2], delay=10**7)
    for command in (["status"], ["pages"], ["show", typed], ["diff", typed], ["search", "كتاب"]):
        text = cli.text(*command)
        assert "موقع.مصر" in text, command
        assert "xn--" not in text, command
        assert "%D8" not in text, command
    assert cli.json("pages")["url"] == page.url != typed


def test_status_says_how_many_pages_its_estimate_cannot_speak_for(fill, cli):
    for host in ("a.example", "b.example"):
        fill.page(f"http://{host}/", ["نص"])
    fill.site("b.example", trouble=Trouble.FAILING, reason="connection refused")
    assert cli.json("status")["unreachable"] == 1
    assert "unknown for 1 of 2 pages (50%)" in cli.text("status")
