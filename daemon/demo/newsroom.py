"""What the demo site has published at a given age. All follows from the seed, so none is kept."""

import random
import tomllib
from enum import StrEnum
from pathlib import Path

import msgspec
from msgspec import Struct

# In seconds of the site's own time.
ARTICLE_EVERY = 2.5
PRICES_EVERY = 2.0
CORRECTION_AFTER = (6.0, 14.0)  # the digit, then the negation

BACK_ISSUES = 6  # articles that are there from the start
KEPT = 500  # older articles are withdrawn
_NEGATION = "\N{ARABIC LETTER LAM}\N{ARABIC LETTER ALEF} "


class PageKind(StrEnum):
    SCROLLING = "scrolling"  # the front page and a section
    ARTICLE = "article"  # only its noise changes
    CORRECTED = "corrected"  # an article that has a digit, then a negation, corrected
    PRICES = "prices"
    STATIC = "static"
    NOISY = "noisy"  # only its noise changes
    CHURNING = "churning"  # a small real part changes on every request
    LEGACY = "legacy"  # static, in windows-1256
    FEED = "feed"
    SITEMAP = "sitemap"
    ROBOTS = "robots"
    MISSING = "missing"

    @property
    def is_page(self) -> bool:
        return self not in (PageKind.FEED, PageKind.SITEMAP, PageKind.ROBOTS, PageKind.MISSING)


class Story(Struct, frozen=True):
    economy: bool
    title: str
    paragraphs: tuple[str, ...]


class FixedPage(Struct, frozen=True):
    path: str
    kind: PageKind
    title: str
    paragraphs: tuple[str, ...]


class Words(Struct, frozen=True):
    places: tuple[str, ...]
    sayings: tuple[str, ...]
    goods: tuple[str, ...]
    months: tuple[str, ...]
    labels: dict[str, str]
    stories: tuple[Story, ...]
    pages: tuple[FixedPage, ...]


class Article(Struct, frozen=True):
    number: int
    path: str
    economy: bool
    title: str
    paragraphs: tuple[str, ...]
    published: float  # the site's age then
    corrections: tuple[float, ...]  # likewise

    @property
    def modified(self) -> float:
        return max((self.published, *self.corrections))


class Newsroom:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        text = Path(__file__).with_name("arabic.toml").read_text(encoding="utf-8")
        self.words = msgspec.convert(tomllib.loads(text), Words)

    def numbers(self, age: float) -> range:
        """The numbers of the articles on the site, newest first."""
        newest = BACK_ISSUES + int(age / ARTICLE_EVERY)
        return range(newest, max(newest - KEPT, 0), -1)

    def gets_corrected(self, number: int) -> bool:
        return number % 4 == 2 and number >= BACK_ISSUES

    def article(self, number: int, age: float) -> Article:
        published = (number - BACK_ISSUES) * ARTICLE_EVERY
        delays = CORRECTION_AFTER if self.gets_corrected(number) else ()
        corrections = [published + delay for delay in delays if published + delay <= age]
        chance = self._chance("article", number)
        tens, units = chance.randint(1, 9), chance.randint(1, 8)
        slots = {
            "place": self._in_turn(self.words.places, number),
            "m": chance.randint(11, 99),
            "n": 10 * tens + units + bool(corrections),
            "no": _NEGATION if len(corrections) == len(CORRECTION_AFTER) else "",
        }
        stories = self.words.stories
        story = stories[(number + self._seed) % len(stories)]
        return Article(
            number=number,
            path=f"/news/{number}",
            economy=story.economy,
            title=story.title.format_map(slots),
            paragraphs=tuple(paragraph.format_map(slots) for paragraph in story.paragraphs),
            published=published,
            corrections=tuple(corrections),
        )

    def prices(self, age: float) -> list[tuple[str, float, float]]:
        """(good, buying price, selling price). The goods move in turn, one at each step."""
        goods = self.words.goods
        rows = []
        for place, good in enumerate(goods):
            moves = (int(age / PRICES_EVERY) + place) // len(goods)
            # Odd and even moves lie on either side of the base, so each is a change.
            swing = self._chance(good, moves).uniform(0.1, 1.5) * (-1) ** moves
            price = self._chance("base", place).uniform(12, 80) + swing
            rows.append((good, price, price * 1.06))
        return rows

    def saying(self, turn: int) -> str:
        place, saying = (self._in_turn(w, turn) for w in (self.words.places, self.words.sayings))
        return self.words.labels["saying"].format(place=place, saying=saying)

    def _in_turn(self, choices: tuple[str, ...], turn: int) -> str:
        return choices[(turn + self._seed) % len(choices)]

    def _chance(self, subject: str, number: int) -> random.Random:
        return random.Random(f"{self._seed} {subject} {number}")
