from refreshd.refresh.link_sets import MAX_TARGETS, pack_targets, sift, unpack_targets
from refreshd.refresh.page.findings import Link, LinkKind
from refreshd.refresh.urls.address import address_key

A, B, C = (f"https://example.com/{name}" for name in "abc")


def test_only_links_that_are_new_or_newly_dated_pass():
    _, seen = sift([Link(A), Link(B, date=1.0)], b"")
    assert sift([Link(B, date=1.0), Link(A)], seen)[0] == []
    later = [Link(A), Link(B, date=2.0), Link(C)]
    assert sift(later, seen)[0] == later[1:]


def test_targets_are_the_authors_own_links_each_once():
    links = [Link(A, template=True), Link(B), Link(f"{B}?utm_source=x"), Link(C, LinkKind.FEED)]
    assert list(unpack_targets(pack_targets(links))) == [address_key(B)]


def test_targets_are_capped():
    links = [Link(f"{A}/{number}") for number in range(2 * MAX_TARGETS)]
    assert len(unpack_targets(pack_targets(links))) == MAX_TARGETS
