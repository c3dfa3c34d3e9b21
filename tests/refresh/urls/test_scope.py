import pytest

from refreshd.refresh.urls.parsing import site_of
from refreshd.refresh.urls.scope import Scope, is_home, names_an_address


@pytest.mark.parametrize(
    ("reach", "seed", "inside", "outside"),
    [
        ("host", "www.example.com/a/b", "example.com/c", "news.example.com/a/b"),
        ("host", "example.com/", "www.example.com/", "example.com:8080/"),
        ("domain", "news.example.com/", "sport.example.com/", "example.com.example/"),
        ("path", "example.com/news", "example.com/news/1", "example.com/newsletter"),
        ("path", "example.com/news/index.html", "example.com/news", "example.com/"),
        ("path", "example.com/%D9%85/", "example.com/%d9%85/1", "example.com/%D9%86/1"),
    ],
)
def test_what_a_seed_reaches(reach, seed, inside, outside):
    scope = Scope(reach, [f"https://{seed}"])
    urls = [f"http://{inside}", f"http://{outside}"]
    assert [scope.covers(url, site_of(url)) for url in urls] == [True, False]


def test_a_seed_at_the_root_lifts_the_confinement_of_another():
    scope = Scope("path", ["https://example.com/news/"])
    assert scope.folders("example.com") == ("/news/",)
    scope.add("https://example.com/")
    assert scope.folders("example.com") == ()


def test_home_pages():
    homes = ["", "/", "/ar/", "/ar-eg", "/index.php", "/en/default.aspx", "/?error=404"]
    others = ["/news", "/?p=12", "/ar/news/", "/index.php?id=7"]
    assert [path for path in homes + others if is_home(f"https://example.com{path}")] == homes


def test_hosts_that_are_written_as_addresses():
    hosts = ["127.0.0.1:80", "[::1]", "localhost", "localhost.example", "127.0.0.1.example"]
    assert [host for host in hosts if names_an_address(f"http://{host}/")] == hosts[:3]
