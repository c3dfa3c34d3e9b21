"""Real edits and mere noise, put into the markup of any page."""

import html
import random
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

_MARKUP = re.compile(
    r"<!--.*?-->|<(script|style|title|textarea|noscript|svg)\b.*?</\1\s*>"
    r"""|<[a-z/!?](?:"[^"]*"|'[^']*'|[^>])*>""",
    re.DOTALL | re.IGNORECASE,
)
_NEGATION = "لا"
_MOST_READ = "الأكثر قراءة"
_AGO = (
    "منذ 5 دقائق",
    "منذ ساعتين",
)
_VIEWS = (
    "١٢٠ مشاهدة",
    "١٢١ مشاهدة",
)
_TODAY = (
    "الجمعة 15 مارس 2024 - 23:58",
    "السبت 16 مارس 2024 - 00:03",
)
_HEADLINES = (
    "مكتبة الحي تمدد ساعات الدوام في الصيف",
    "فريق المدرسة يفوز ببطولة الشطرنج",
    "أمطار غزيرة تملأ السد بعد جفاف طويل",
    "معرض للخط العربي يستقبل زواره غدا",
    "حافلات كهربائية تربط الجامعة بالمحطة",
    "مزارعون يجربون أصنافا مبكرة من القمح",
)
_RESPELT = str.maketrans(
    {
        "\N{ARABIC LETTER ALEF WITH HAMZA ABOVE}": "\N{ARABIC LETTER ALEF}",
        "\N{ARABIC LETTER SEEN}": "\N{ARABIC LETTER SEEN}\N{ARABIC TATWEEL}",
        "\N{ARABIC LETTER MEEM}": "\N{ARABIC LETTER MEEM}\N{ARABIC FATHA}",
    }
)


class Run(NamedTuple):
    """Text between two tags."""

    start: int
    end: int
    text: str


def runs_of_text(markup: str, fewest_words: int) -> list[Run]:
    """Those that occur once, so that it is known which of them an extractor kept."""
    runs, start = [], 0
    for tag in _MARKUP.finditer(markup):
        words = html.unescape(markup[start : tag.start()]).split()
        if len(words) >= fewest_words:
            runs.append(Run(start, tag.start(), " ".join(words)))
        start = tag.end()
    counts = Counter(run.text for run in runs)
    return [run for run in runs if counts[run.text] == 1]


def edited(markup: str, run: Run, chance: random.Random) -> tuple[str, str]:
    """The kind of edit that was made in the run, and the new markup."""
    text = markup[run.start : run.end]
    words = list(re.finditer(r"(?<!\S)[^\W\d]{3,}(?!\S)", text)) or list(re.finditer(r"\S+", text))
    word = chance.choice(words)
    edits = {
        "a negation": f"{text[: word.start()]}{_NEGATION} {text[word.start() :]}",
        "a letter": text[: word.end() - 1] + text[word.end() - 1 :].replace(word[0][-1], "x", 1),
        "a word dropped": text[: word.start()] + text[word.end() :],
    }
    if figure := re.search(r"(?<![#\w])\d+", text):
        edits["a digit"] = f"{text[: figure.end() - 1]}{(int(figure[0][-1]) + 1) % 10}"
        edits["a digit"] += text[figure.end() :]
    kind = chance.choice([kind for kind, new in edits.items() if new != text])
    return kind, markup[: run.start] + edits[kind] + markup[run.end :]


def _at(pattern: str, markup: str, addition: str) -> str:
    """Put an addition where the pattern's first match ends, or else at the end."""
    found = re.search(pattern, markup, re.IGNORECASE)
    place = found.end() if found else len(markup)
    return markup[:place] + addition + markup[place:]


def _links(edition: int) -> str:
    chosen = _HEADLINES[3 * edition :][:3]
    items = (f'<li><a href="/news/{edition}{n}">{text}</a></li>' for n, text in enumerate(chosen))
    return f"<ul>{''.join(items)}</ul>"


def _respelt(markup: str, edition: int) -> str:
    if not edition:
        return markup
    return re.sub(r">[^<>]+<", lambda text: text[0].translate(_RESPELT), markup)


_TOP, _HEADLINE, _END = r"<body\b[^>]*>", r"</h1>", r"(?=</body>)"

# Each makes edition 0 or 1 of a page.
NOISE: dict[str, Callable[[str, int], str]] = {
    "token": lambda page, n: _at(_END, page, f'<input type="hidden" value="{n}"><!-- {n} -->'),
    "today's date": lambda page, n: _at(_TOP, page, f"<div>{_TODAY[n]}</div>"),
    "relative time and views": lambda page, n: _at(
        _HEADLINE, page, f"<div><span>{_AGO[n]}</span> <span>{_VIEWS[n]}</span></div>"
    ),
    "most read": lambda page, n: _at(_END, page, f"<div><h3>{_MOST_READ}</h3>{_links(n)}</div>"),
    "aside": lambda page, n: _at(_HEADLINE, page, f"<aside>{_links(n)}</aside>"),
    "ticker": lambda page, n: _at(_TOP, page, f'<div class="ticker">{_HEADLINES[n]}</div>'),
    "advert": lambda page, n: _at(_HEADLINE, page, f'<div class="ad">{_HEADLINES[n]}</div>'),
    "spelling": _respelt,
}
