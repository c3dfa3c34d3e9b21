"""Whether a site's `include` and `exclude` rule a URL out."""

from .settings import Settings
from .sites import site_settings, url_matches


def exclusion(settings: Settings, site: str, url: str, use_include: bool = True) -> str | None:
    own = site_settings(settings, site)
    for pattern in own.exclude:
        if url_matches(pattern, url):
            return f"it matches the site's exclude pattern {pattern}"
    if use_include and own.include and not any(url_matches(each, url) for each in own.include):
        return "it matches none of the site's include patterns"
    return None
