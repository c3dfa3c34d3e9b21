"""The Arabic pages of the public corpus, and a month of noisy versions of them."""

import csv
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pyarabic import araby, trans

from refreshd.refresh.page.findings import Capture

SHARED = Path(__file__).resolve().parents[2] / "shared"
HOUR, DAY = 3600, 86_400

_STEP = 3 * HOUR
# Edits a day. Each replaces one passage in twenty with news, or one passage of a short page.
_RATES = (0, 0, 0.1, 0.5, 2)
_MOST_PASSAGES = 60
_MINUTES_AGO = "منذ {} دقيقة"
_VIEWS = "{} مشاهدة"
_ADVERTS = (
    "Book your summer flights today and save on every seat",
    "The new phone has arrived in all our stores",
    "Learn to code in twelve weeks with our teachers",
)


@dataclass(frozen=True)
class Month:
    """Two traces of the same pages: what they said, and what a crawler would have got."""

    clean: list[bytes]
    noisy: list[bytes]


def arabic_pages() -> list[Capture]:
    with (SHARED / "corpus" / "manifest.tsv").open(encoding="utf-8") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    return [
        Capture(
            f"https://site{number}.example/page", (SHARED / "corpus" / row["path"]).read_bytes()
        )
        for number, row in enumerate(rows)
        if row["path"].endswith(".html") and row["language"] == "ar"
    ]


def noisy_month(pages: list[tuple[str, ...]], days: int, seed: int, unmaskable: bool) -> Month:
    """Every three hours a page's counters move, and a passage gains or loses vowel marks.

    With `unmaskable`, half of the pages also rotate an English advert through their content, and
    have a passage typed carelessly: differences that the digest must count as changes.
    """
    chance = random.Random(seed)
    news = (SHARED / "corpus" / "text" / "ntrex_news.txt").read_text("utf-8").splitlines()
    clean: list[tuple[float, bytes]] = []
    noisy: list[tuple[float, bytes]] = []
    for number, passages in enumerate(pages):
        url, rate = f"https://site{number}.example/page", _RATES[number % len(_RATES)]
        for time, text in _versions(list(passages[:_MOST_PASSAGES]), rate, days, news, chance):
            clean.append((time, _line(url, time, text)))
            served = _with_noise(
                text, time, unmaskable and number % 2 == 0, random.Random(f"{seed} {number} {time}")
            )
            noisy.append((time, _line(url, time, served)))
    return Month([line for _, line in sorted(clean)], [line for _, line in sorted(noisy)])


def _versions(
    passages: list[str], rate: float, days: int, news: list[str], chance: random.Random
) -> Iterator[tuple[float, list[str]]]:
    for time in range(0, days * DAY + 1, _STEP):
        if chance.random() < rate * _STEP / DAY:
            for index in chance.sample(range(len(passages)), max(1, len(passages) // 20)):
                passages[index] = chance.choice(news)
        yield time, passages


def _with_noise(text: list[str], time: float, unmaskable: bool, chance: random.Random) -> list[str]:
    served = list(text)
    index = chance.randrange(len(served))
    marked = served[index].replace(araby.BEH, araby.BEH + araby.FATHA)
    served[index] = trans.normalize_digits(
        marked.replace(araby.ALEF_HAMZA_ABOVE, araby.ALEF), out="east"
    )
    if unmaskable:
        index = chance.randrange(len(served))
        served[index] = araby.normalize_teh(served[index])
        served.append(chance.choice(_ADVERTS))
    return [_MINUTES_AGO.format(chance.randint(11, 59)), _VIEWS.format(int(time) // 600), *served]


def _line(url: str, time: float, passages: list[str]) -> bytes:
    return json.dumps({"url": url, "time": time, "text": "\n".join(passages)}).encode()
