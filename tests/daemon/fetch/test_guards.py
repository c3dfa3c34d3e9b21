import contextlib
import gzip
import itertools
import random
import socket
import threading
import time
import tracemalloc
import zlib

import brotli
import pytest
import zstandard

from refreshd.daemon.fetch import pool
from refreshd.daemon.fetch.head import MAX_HEAD_BYTES, MAX_HEADERS
from refreshd.daemon.fetch.records import Cause, Failed, RobotsFile
from tests.server import HANG, Reply

PAGE = ("<html><body>" + "".join(f"<p>خبر {n}</p>" for n in range(500)) + "</body></html>").encode()
OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
    "zstd": zstandard.compress,
}


def packed(body, coding, **options):
    return Reply(body, headers={"Content-Encoding": coding}, **options)


def without_robots(fetcher, url, **lease):
    fetcher.lease(url, robots=(RobotsFile(url.removesuffix("/"), b""),), **lease)
    return fetcher.get(url)


SLOW = {
    "silence": HANG,
    "headers": Reply(PAGE, headers={"X-Long": "x" * 5000}, drip_head=0.02),
    "body": Reply(PAGE, drip=0.02),
    "chunks": Reply([PAGE], drip=0.02),
    "body without a length": Reply(PAGE, headers={"Content-Length": None}, drip=0.02),
    "trailers": Reply(raw=CHUNKED + b"0\r\n" + b"a: b\r\n" * 5000, drip_head=0.001),
}


@pytest.mark.parametrize("answer", SLOW.values(), ids=SLOW)
def test_a_dripping_answer_is_cut_at_the_deadline(server, start, answer):
    server["/"] = answer
    outcome = without_robots(start(timeout=0.25), server.url())
    assert outcome == Failed("timed out: no complete answer within 0.25 s", Cause.DEADLINE, True)


def test_a_body_that_drips_over_tls_is_cut_at_the_deadline(serve, start, authority):
    server = serve(tls=authority.context())
    server["/"] = SLOW["body"]
    outcome = without_robots(start(timeout=0.4), server.url(), ca_pem=authority.pem)
    assert outcome.cause is Cause.DEADLINE


def test_a_dripping_tls_handshake_is_cut_at_the_deadline(start):
    done = threading.Event()

    def drip(listener):
        with contextlib.suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(b"\x16\x03\x03\x3f\xff")
            while not done.wait(0.02):
                connection.sendall(b"\x02")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, args=(listener,), daemon=True).start()
        url = f"https://127.0.0.1:{listener.getsockname()[1]}/"
        assert without_robots(start(timeout=0.3), url).cause is Cause.DEADLINE
    done.set()


def test_a_connection_that_is_never_accepted_is_cut_at_the_deadline(start):
    with socket.create_server(("127.0.0.1", 0), backlog=0) as listener, socket.socket() as filler:
        filler.connect(listener.getsockname())
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        assert without_robots(start(timeout=0.2), url).cause is Cause.DEADLINE


def test_a_silent_name_server_is_left_at_the_deadline(server, start, dns):
    done = threading.Event()
    dns.names["slow.test"] = lambda: done.wait(60) and []
    assert without_robots(start(timeout=0.2), server.url(host="slow.test")).cause is Cause.DEADLINE
    done.set()


def test_more_hanging_hosts_than_threads_do_not_hold_up_another(serve, start, monkeypatch):
    monkeypatch.setattr(pool, "STALLED", 0.05)
    hanging, quick = [serve() for _ in range(4)], serve()
    fetcher = start(threads=2, timeout=600)
    for server in hanging:
        server.default = HANG
        fetcher.submit(server.url())
    assert fetcher.fetch(quick.url()).site == quick.site
    for server in hanging:
        server.stop()
    quick.wait_for(lambda: len(fetcher.pool._threads) == 2)


CUT = {
    "short of its length": Reply(PAGE, cut_at=1000),
    "before any byte": Reply(PAGE, cut_at=0),
    "in a chunk": Reply([PAGE], cut_at=1000),
    "without the last chunk": Reply(raw=CHUNKED + b"4\r\npage\r\n"),
    "in a chunk size": Reply(raw=CHUNKED + b"4\r\npage\r\n0"),
    "in the headers": Reply(raw=OK + b"Content-Type: te"),
    "partial content": Reply(PAGE, 206),
    **{name: packed(pack(PAGE)[:-20], name) for name, pack in PACKERS.items()},
}


@pytest.mark.parametrize("answer", CUT.values(), ids=CUT)
def test_an_answer_that_ends_early_is_never_a_page(server, fetcher, answer):
    server["/"] = answer
    outcome = fetcher.get(server.url())
    assert (outcome.cause, outcome.transient) == (Cause.CUT_OFF, True)


@pytest.mark.parametrize("coding", [None, "gzip"])
@pytest.mark.parametrize(("cut_at", "unfinished"), [(None, False), (1000, True)])
def test_html_ended_only_by_the_connection_is_marked_if_it_lacks_its_end(
    server, fetcher, coding, cut_at, unfinished
):
    headers = {"Content-Length": None, "Content-Encoding": coding}
    server["/"] = Reply(PAGE, headers=headers, cut_at=cut_at)
    assert fetcher.get(server.url()).unfinished is unfinished


def test_an_error_status_counts_even_if_its_body_is_cut_off(server, fetcher):
    server["/"] = Reply(PAGE, 410, cut_at=10)
    outcome = fetcher.get(server.url())
    assert (outcome.status, outcome.body) == (410, b"")


ENCODED = {
    **{name: packed(pack(PAGE), name) for name, pack in PACKERS.items()},
    "raw deflate": packed(zlib.compress(PAGE, wbits=-15), "deflate"),
    "junk after gzip": packed(gzip.compress(PAGE) + b"<!-- cached -->", "gzip"),
    "gzip in parts": packed(gzip.compress(PAGE[:99]) + gzip.compress(PAGE[99:]), "GZIP"),
    "zstd in parts": packed(zstandard.compress(PAGE[:99]) + zstandard.compress(PAGE[99:]), "zstd"),
    "twice": packed(brotli.compress(gzip.compress(PAGE)), "gzip, br"),
    "only called gzip": packed(PAGE, "gzip"),
    "a charset as the coding": packed(PAGE, "UTF-8"),
    "chunks": Reply([PAGE[:1], PAGE[1:700], PAGE[700:]]),
    "chunk extensions": Reply(
        raw=CHUNKED + b"%X ;a=b\r\n%b\r\n0\r\nA: b\r\n\r\n" % (len(PAGE), PAGE)
    ),
    "early hints": Reply(raw=b"HTTP/1.1 103 Hints\r\nLink: </a>\r\n\r\n" + OK + b"\r\n" + PAGE),
    "bare line feeds": Reply(raw=b"\r\nHTTP/1.0 200\nServer: old\n\n" + PAGE),
    "its length twice": Reply(PAGE, headers={"Content-Length": [str(len(PAGE))] * 2}),
    "a wrong media type": Reply(PAGE, headers={"Content-Type": "image/jpeg"}),
}


@pytest.mark.parametrize("answer", ENCODED.values(), ids=ENCODED)
def test_a_page_arrives_whole_however_it_is_sent(server, fetcher, answer):
    server["/"] = answer
    assert fetcher.get(server.url()).body == PAGE


def test_a_malformed_header_does_not_hide_those_after_it(server, fetcher):
    head = (
        b'Warning in line 3\r\nX Y: 1\r\nETag : "a"\r\nContent-Type: text/html;\r\n charset=x\r\n'
    )
    server["/"] = Reply(raw=OK + head + b"\r\n")
    outcome = fetcher.get(server.url())
    assert (outcome.etag, outcome.content_type) == ('"a"', "text/html; charset=x")


def test_a_validator_goes_back_byte_for_byte(server, fetcher):
    server["/"] = Reply(headers={"ETag": 'W/"يوم"'})
    fetcher.get(server.url(), headers={"If-None-Match": fetcher.get(server.url()).etag})
    assert server.log[-1].headers["if-none-match"].encode("latin-1").decode() == 'W/"يوم"'


def test_bytes_beyond_one_answer_are_not_taken_for_the_next(server, fetcher):
    extra = OK + b"Content-Length: 5\r\n\r\nwrong"
    server["/a"], server["/b"] = Reply(b"a" + extra, headers={"Content-Length": "1"}), "b"
    assert [fetcher.get(server.url(path)).body for path in ("/a", "/b")] == [b"a", b"b"]


def bomb(coding):
    """Gigabytes of spaces; for brotli, whose parts cannot be repeated, 64 MB."""
    megabyte = b" " * 2**20
    if coding == "br":
        packer = brotli.Compressor(quality=3, lgwin=18)
        return b"".join(packer.process(megabyte) for _ in range(64)) + packer.finish()
    if coding == "gzip, gzip":
        return gzip.compress(bomb("gzip"))
    if coding == "zstd":
        return zstandard.compress(megabyte * 16) * 200
    return gzip.compress(megabyte * 8) * 200


@pytest.mark.parametrize("coding", ["gzip", "br", "zstd", "gzip, gzip"])
def test_a_small_body_that_unpacks_hugely_is_refused_in_bounded_memory(server, start, coding):
    server["/"] = packed(bomb(coding), coding)
    fetcher = start(max_bytes=2_000_000)
    tracemalloc.start()
    try:
        outcome = fetcher.get(server.url())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert outcome == Failed("the body unpacks to over 2,000,000 bytes", Cause.TOO_LARGE, False)
    assert peak < 16_000_000


def test_the_size_limit_is_exact_and_a_request_can_raise_it(server, start):
    server["/fits"], server["/over"] = Reply([b"x" * 1000]), Reply([b"x" * 1001])
    fetcher = start(max_bytes=1000)
    assert len(fetcher.get(server.url("/fits")).body) == 1000
    assert fetcher.get(server.url("/over")).cause is Cause.TOO_LARGE
    assert len(fetcher.get(server.url("/over"), max_bytes=2000).body) == 1001


SITEMAP = b'<?xml version="1.0"?><!-- made today --><urlset>' + PAGE * 3
LISTINGS = {
    "with a length": Reply(SITEMAP),
    "in chunks": Reply([SITEMAP]),
    "a feed": Reply(b"<rss>" + PAGE),
    **{name: packed(pack(SITEMAP), name) for name, pack in PACKERS.items()},
}


@pytest.mark.parametrize("answer", LISTINGS.values(), ids=LISTINGS)
def test_a_sitemap_or_feed_shows_by_its_start_that_it_may_be_larger(server, start, answer):
    server["/"], server["/page"] = answer, PAGE + b"<urlset>"
    fetcher = start(max_bytes=5000)
    assert fetcher.get(server.url()).body.endswith(PAGE)
    assert fetcher.get(server.url("/page")).cause is Cause.TOO_LARGE


def test_a_document_has_limits_of_its_own(server, start):
    document = b"%PDF-1.7" + bytes(5000)

    def slowly():
        yield document[:2000]
        time.sleep(1.2)
        yield document[2000:]

    server["/"], server["/slow"] = Reply(document), Reply(slowly())
    fetcher = start(max_bytes=1000, timeout=1)
    assert fetcher.get(server.url()).cause is Cause.UNSUPPORTED_TYPE
    assert "fetch.max_document_bytes" in fetcher.get(server.url(), document_bytes=4000).reason
    assert fetcher.get(server.url("/slow"), document_bytes=6000).body == document


def test_an_endless_body_is_left_at_the_limit(server, start):
    server["/"] = Reply(itertools.repeat(PAGE))
    fetched = start(max_bytes=100_000).fetch(server.url())
    assert fetched.outcome.cause is Cause.TOO_LARGE and fetched.received_bytes < 101_000


def test_a_length_over_the_limit_is_refused_unread(server, fetcher):
    server["/"] = Reply(PAGE, headers={"Content-Length": "99999999999"})
    assert fetcher.get(server.url()).cause is Cause.TOO_LARGE


def test_a_negative_chunk_size_is_no_leave_to_read_without_limit(server, start):
    # The connection stays open, so reading to its end would last until the deadline.
    server["/"] = Reply(b"-1\r\n" + PAGE, headers={"Transfer-Encoding": "chunked"})
    assert start(timeout=20).get(server.url()).cause is Cause.CUT_OFF


@pytest.mark.parametrize(
    ("content_type", "start_bytes"),
    [
        ("video/mp4", b"\0\0\0\x20ftypisom"),
        ("text/html", b"\0\0\0\x20ftypisom"),
        ("text/html", b"%PDF-1.7"),
        ("text/plain", b"PK\x03\x04"),
        (None, b"ID3\x03"),
        ("application/octet-stream", b"\x01\x02\x03"),
    ],
)
def test_an_endless_video_or_other_file_is_refused_by_its_first_bytes(
    server, fetcher, content_type, start_bytes
):
    body = itertools.chain([start_bytes], itertools.repeat(b"\xaa" * 4096))
    server["/"] = Reply(body, headers={"Content-Type": content_type})
    fetched = fetcher.fetch(server.url())
    assert fetched.outcome.cause is Cause.UNSUPPORTED_TYPE and fetched.received_bytes < 2000


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("application/gzip", gzip.compress(b'<?xml version="1.0"?><urlset/>', mtime=0)),
        ("application/octet-stream", b"\n\n<rss/>"),
        (None, "<p>نص</p>".encode("utf-16")),
        ("text/plain", "نص".encode("cp1256")),
    ],
)
def test_sitemaps_feeds_and_text_pass_under_any_label(server, fetcher, content_type, body):
    server["/"] = Reply(body, headers={"Content-Type": content_type})
    assert fetcher.get(server.url()).body == body


HUGE_HEADS = {
    "one long header": OK + b"A: " + b"x" * MAX_HEAD_BYTES + b"\r\n\r\n",
    "many headers": OK + b"A: b\r\n" * (MAX_HEADERS + 1) + b"\r\n",
    "interim answers": b"HTTP/1.1 100 Continue\r\n\r\n" * 6000,
    "blank lines": b"\r\n" * MAX_HEAD_BYTES,
}


@pytest.mark.parametrize("head", HUGE_HEADS.values(), ids=HUGE_HEADS)
def test_oversized_headers_are_refused(server, fetcher, head):
    server["/"] = Reply(raw=head)
    assert fetcher.get(server.url()).cause is Cause.TOO_LARGE


def test_headers_as_large_as_real_sites_send_are_read(server, fetcher):
    headers = {"Content-Security-Policy": "x" * 70_000, "Link": ["</a.css>"] * 150}
    server["/"] = Reply("page", headers=headers)
    assert fetcher.get(server.url()).body == b"page"


@pytest.mark.parametrize(
    "answer",
    [
        Reply(raw=b"SSH-2.0-OpenSSH\r\n"),
        Reply(PAGE, headers={"Content-Length": ["5", "6"]}),
        packed(gzip.compress(PAGE)[:-8] + bytes(8), "gzip"),
    ],
    ids=["not http", "two lengths", "bad checksum"],
)
def test_an_answer_that_makes_no_sense_is_a_failure_with_a_reason(server, fetcher, answer):
    server["/"] = answer
    assert fetcher.get(server.url()).cause is Cause.BAD_RESPONSE


def damaged(chance, data):
    pieces = [b"\r\n", b"\n ", b":", b",", b"-", b"\0", b"\xff", b"9" * 30, b";", b"=", b'"', b""]
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data))
        data = data[:at] + chance.choice(pieces) + data[at + chance.randrange(4) :]
    return data


@pytest.mark.filterwarnings("error")
def test_no_damaged_answer_breaks_the_reader(server, start, rounds=300):
    chance = random.Random(6)
    cookie = b"Set-Cookie: a=b; Max-Age=9; Path=/; Expires=Sun, 06 Nov 2094 08:49:37 GMT\r\n"
    answers = [b"HTTP/1.1 302 Found\r\nLocation: /a?b\r\n" + cookie + b"Content-Length: 0\r\n\r\n"]
    answers += [b"HTTP/1.1 503 Busy\r\nRetry-After: Sun, 06 Nov 1994 08:49:37 GMT\r\n\r\n"]
    for coding, pack in PACKERS.items():
        body = pack(PAGE[:300])
        head = OK + b'ETag: "a"\r\nContent-Encoding: %b\r\n' % coding.encode()
        answers.append(head + b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        answers.append(head + CHUNKED[len(OK) :] + b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body))
    fetcher = start(resolve={".test": "127.0.0.1"})
    for n in range(rounds):
        server["/"] = Reply(raw=(raw := damaged(chance, chance.choice(answers))))
        outcome = without_robots(fetcher, server.url(host=f"site{n}.test"))
        assert getattr(outcome, "cause", None) is not Cause.INTERNAL, raw


@pytest.mark.parametrize("charset", ["utf-8", "cp1256"])
def test_a_headers_bytes_survive_as_served(server, fetcher, charset):
    # In UTF-8 these end in 0x85 and 0xA0, which are white space in Latin-1.
    links = [f"</خبر>; title={title}".encode(charset) for title in ("يوم", "à")]
    server["/"] = Reply("page", headers={"Link": links})
    headers = fetcher.get(server.url()).headers
    assert [value.encode("latin-1") for name, value in headers if name == "link"] == links
