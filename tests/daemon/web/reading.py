"""Reading the dashboard's pages without a browser."""

from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser


def get(client, path, status=200, **options):
    response = client.get(path, **options)
    assert response.status_code == status, path
    return LexborHTMLParser(response.text)


def words(tree, selector):
    return [" ".join(node.text().split()) for node in tree.css(selector)]


def in_language(path, language):
    return f"{path}{'&' if '?' in path else '?'}lang={language}"


def target(tree, selector, path="/"):
    """Where the first such link on the page at `path` leads."""
    return urljoin(path, tree.css_first(selector).attributes["href"]).partition("#")[0]
