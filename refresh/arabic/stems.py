"""Words, and their light stems."""

import re

_WORD = re.compile(r"[^\W_]+")
_AFFIXES = re.compile(
    "(?:و(?=...))?(?:(?:ال|بال|كال|فال|لل)(?=..))?(..+?)(?:ها|ان|ات|ون|ين|يه|ه|ي)?"
)


def words(text: str) -> list[str]:
    return _WORD.findall(text)


def light_stem(word: str) -> str:
    return found[1] if (found := _AFFIXES.fullmatch(word)) else word
