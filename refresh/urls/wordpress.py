"""The addresses at which WordPress's REST API lists what was changed last."""

API_RELATION = "https://api.w.org/"

# 100 is the most that the API gives at once. Without `_fields` it would render every post.
_QUERY = "orderby=modified&per_page=100&_fields=link,modified_gmt"


def change_listings(root: str) -> tuple[str, ...]:
    """Of posts and of pages. The root is `/wp-json/`, or `/?rest_route=/` without permalinks."""
    joint = "&" if "?" in root else "?"
    return tuple(f"{root.rstrip('/')}/wp/v2/{kind}{joint}{_QUERY}" for kind in ("posts", "pages"))


def is_change_listing(url: str) -> bool:
    return url.endswith(_QUERY)
