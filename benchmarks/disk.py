"""The disk that a real page takes, by table, beside another checkout.

python -m benchmarks.disk [--against CHECKOUT [--upgrade]] [--sample NAME ...] [--keep DIR]

Each sample of disk_sites.py is served on loopback and crawled once by each checkout's own
`.venv/bin/refreshd`. The total is the database file's size over its pages, with nothing left out.
"""

import argparse
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import mean

from refreshd.daemon.store import body_codec
from refreshd.daemon.store.database import DATABASE

from .corpus_pages import CORPUS, ELSEWHERE
from .disk_sites import SAMPLES, Site, saved_sites, serving

_PROGRAM = Path(sys.executable).with_name("refreshd")
_ENVIRONMENT = {key: value for key, value in os.environ.items() if "_proxy" not in key.lower()}
# By the start of a table's name. Its indexes count with it.
_PARTS = {
    "bodies": "Bodies",
    "dictionaries": "Dictionaries",
    "versions": "Texts",
    "events": "Events",
    "search_entries": "Search entries",
    "search_": "Search index",
    "links": "Links",
    "refusals": "Links",
}
_OTHER, _UNUSED, _TOTAL = "All else", "Slack and free pages", "Total"
_ROWS = (*dict.fromkeys(_PARTS.values()), _OTHER, _UNUSED, _TOTAL)


def bytes_a_page(store: Path) -> Counter[str]:
    size = (store / DATABASE).stat().st_size
    query = (
        "SELECT coalesce(tbl_name, name), sum(pgsize - unused)"
        " FROM dbstat LEFT JOIN sqlite_master USING (name) GROUP BY 1"
    )
    used: Counter[str] = Counter()
    with closing(sqlite3.connect(store / DATABASE)) as db:
        (pages,) = db.execute("SELECT count(*) FROM copies").fetchone()
        for table, count in db.execute(query):
            used[next((_PARTS[key] for key in _PARTS if table.startswith(key)), _OTHER)] += count
    used.update({_UNUSED: size - used.total(), _TOTAL: size})
    return Counter({part: count // pages for part, count in used.items()})


def run(program: Path, store: Path, *arguments: str) -> None:
    # Links off the site are out of scope. Were one followed, it would resolve to loopback.
    settings = store.with_suffix(".toml")
    settings.write_text(f'[fetch]\ndelay = 0\nresolve = {{ "{ELSEWHERE}" = "127.0.0.1" }}\n')
    command = [program, "--config", settings, "--store", store]
    never = [*command, "--set", "crawl.render=never"]
    if not subprocess.run([*never, "check"], capture_output=True).returncode:
        command = never  # release 0.1.0 has no such setting, and no browser
    done = subprocess.run([*command, *arguments], env=_ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{program} {arguments[0]} failed:\n{done.stderr}")


def measure(sites: list[Site], folder: Path, other: Path | None, upgrade: bool) -> dict[str, Path]:
    folder.mkdir(parents=True)
    programs = {"Other": other / ".venv/bin/refreshd"} if other else {}
    programs["This"] = _PROGRAM
    stores = {name: folder / name.lower() for name in programs}
    with serving(sites) as urls:
        for name, program in programs.items():
            run(program, stores[name], "crawl", *urls)
    if other and upgrade:
        stores["Upgraded"] = shutil.copytree(stores["Other"], folder / "upgraded")
        run(_PROGRAM, stores["Upgraded"], "reindex")
    return stores


def report(name: str, sites: list[Site], stores: dict[str, Path]) -> None:
    sizes = [len(body) for site in sites for body, _ in site]
    columns = [bytes_a_page(store) for store in stores.values()]
    print(f"\n{name}: {len(sizes)} pages of {mean(sizes) / 1000:.0f} kB, on {len(sites)} hosts")
    print(f"\n| kB a page | {' | '.join(stores)} |\n|---|{'--:|' * len(stores)}")
    for row in _ROWS:
        print(f"| {row} | {' | '.join(f'{each[row] / 1000:.1f}' for each in columns)} |")
    shares = (f"{each[_TOTAL] / columns[0][_TOTAL]:.0%}" for each in columns)
    print(f"| Share | {' | '.join(shares)} |", flush=True)


def report_held_out() -> None:
    """What no made-up page can flatter: a saved page's body, against its site's other ones."""
    alone = against = count = 0
    for site in saved_sites():
        bodies = [each.markup.encode(errors="surrogateescape") for each in site]
        for number, body in enumerate(bodies):
            others = b"".join(bodies[:number] + bodies[number + 1 :])
            alone += len(body_codec.compress(body))
            against += len(body_codec.compress(body, (body_codec.compress(others),)))
            count += 1
    print(
        f"\nThe bodies of {count} saved pages take {alone / count / 1000:.1f} kB alone, and"
        f" {against / count / 1000:.1f} kB against the other saved pages of their sites."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--upgrade", action="store_true", help="also reindex the other's store")
    parser.add_argument("--sample", action="append", choices=list(SAMPLES))
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the stores there")
    options = parser.parse_args()
    if not CORPUS.is_dir():
        sys.exit(f"the saved pages are not at {CORPUS}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sample or SAMPLES:
            sites, folder = SAMPLES[name](), Path(options.keep or scratch, name)
            report(name, sites, measure(sites, folder, options.against, options.upgrade))
    report_held_out()


if __name__ == "__main__":
    main()
