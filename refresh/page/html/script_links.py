"""Where a script sends the reader, as far as that can be read without running it."""

import re
from collections.abc import Iterable

_NAVIGATION = re.compile(
    r"""(?:\blocation(?:\.href)?\s*=|\blocation\.(?:replace|assign)\s*\(|\bwindow\.open\s*\()"""
    r"""\s*\\?(["'`])((?:(?!\1)[^\n$]){1,2000}?)\\?\1(?!\s*[+.])"""
)
_COMMENT = re.compile(r"/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?|(?<![:\"'\\])//.*")
# What makes a script wait on the reader or the browser, or makes it a bot check.
_CONDITIONAL = re.compile(
    r"\b(?:if|switch|catch|confirm|cookie)\b|click|submit|&&|\|\||\s\?\s"
    r"|function\s+\w|\b(?:var|let|const)\s+\w+\s*=\s*(?:function|\()"
)
_DELAY = re.compile(r",\s*(\d{1,9})\s*\)")
_LONGEST_REDIRECT = 1000


def script_targets(script: str) -> list[str]:
    """The references that are written out whole."""
    references = (found[2].replace("\\/", "/") for found in _NAVIGATION.finditer(script))
    return [reference for reference in references if not reference.startswith("#")]


def script_redirect(scripts: Iterable[str]) -> tuple[int, str] | None:
    """After how many seconds a script sends every reader on, and where."""
    for script in scripts:
        if len(script) <= _LONGEST_REDIRECT and "location" in script:
            code = _COMMENT.sub("", script)
            targets = set(script_targets(code))
            waits = "window.open" in code or _CONDITIONAL.search(_NAVIGATION.sub("", code))
            if len(targets) == 1 and not waits:
                delay = _DELAY.search(code)
                # Never 0, which would be taken for a redirect whatever the page says.
                return max(int(delay[1]) // 1000 if delay else 0, 1), targets.pop()
    return None
