"""All that the commands tell of a store, less what goes by the clock, by ranking or by wording."""

import csv
import hashlib

from warcio.archiveiterator import ArchiveIterator

QUERIES = ("مكتبة", "القمح", '"رسوم الاشتراك"', "متحف OR الجسر", "أمطار -الميناء", "المياه")
_WARC_HEADERS = ("WARC-Type", "WARC-Date", "WARC-Profile", "Refreshd-Unchanged")


def _without(records, *fields):
    return [{key: value for key, value in each.items() if key not in fields} for each in records]


def _by_url(records):
    return {each["url"]: each for each in records}


def export(user):
    return user.read("export")


def changes(user):
    return user.read("changes")


def urls(user):
    return _by_url(_without(user.read("pages"), "reason"))


def pages(user):
    shown = [user.read("show", url)[0] for url in urls(user)]
    return _by_url(_without(shown, "reason", "schedule"))


def diffs(user):
    return {
        f"{url} {number - 1} {number}": user.read("diff", url, number - 1, number, "--full")[0]
        for url, page in urls(user).items()
        if page["role"] == "page"
        for number in range(1, (page["version"] or 0) + 1)
    }


def search(user):
    hits = {query: user.read("search", query, "--duplicates") for query in QUERIES}
    return {
        query: _by_url(_without(found, "score", "snippet", "highlights"))
        for query, found in hits.items()
    }


def status(user):
    (report,) = user.read("status")
    kept = {key: report[key] for key in ("store_id", "cursor", "totals", "counters")}
    return kept | {"webhooks": _without(report["webhooks"], "url", "last_error")}


def csv_export(user):
    user.call("export", "--output", "copy.csv")
    with (user.folder / "copy.csv").open(encoding="utf-8", newline="") as file:
        assert file.read(1) == "\N{ZERO WIDTH NO-BREAK SPACE}"
        return list(csv.DictReader(file))


def parquet_export(user):
    from pyarrow import parquet

    user.call("export", "--output", "copy.parquet")
    return [
        {key: each.isoformat() if hasattr(each, "isoformat") else each for key, each in row.items()}
        for row in parquet.read_table(user.folder / "copy.parquet").to_pylist()
    ]


def warc_export(user):
    user.call("export", "--output", "copy.warc.gz", "--all-versions")
    found = {}
    with (user.folder / "copy.warc.gz").open("rb") as file:
        for record in ArchiveIterator(file):
            if url := record.rec_headers["WARC-Target-URI"]:
                told = {name: record.rec_headers[name] for name in _WARC_HEADERS}
                if record.rec_type == "response":
                    told["headers"] = dict(record.http_headers.headers)
                    told["body"] = hashlib.sha256(record.content_stream().read()).hexdigest()
                found.setdefault(url, []).append(told)
    return found


READINGS = (export, changes, urls, pages, diffs, search, status)
READINGS += (csv_export, parquet_export, warc_export)
